/** What the board does when a seat's status changes. */
import type { HubContext } from '../context.ts';
import type { Peers } from '../peers/service.ts';
import type { BoardParts } from './parts.ts';

export function followSeats({ daemon, stopping }: HubContext, board: BoardParts, peers: Peers): void {
  const { plans, seats, reports, missions, clearing, dispatcher } = board;
  peers.changed.on((change) => {
    const { before, after } = change;
    if (stopping.aborted || before?.status === after?.status) return;
    if (plans.givenTo((before ?? after)?.address ?? '').length > 0) board.changed();
    if (before) reports.record(before.address, before.status, after?.status);
    return clearing.follow(change);
  });
  let hasDaemon = !!daemon.snapshot;
  daemon.changed.on((snapshot) => {
    if (stopping.aborted || hasDaemon === !!snapshot) return;
    hasDaemon = !!snapshot;
    board.changed();
    reports.catchUp(seats.statuses());
  });
  reports.written.on(({ row, kind, detail }) => {
    const { state, address } = missions.of(row.root);
    const control = state === 'armed' && address !== row.seatAddress ? address : null;
    if (control)
      peers.notify(control, `Board report (${kind}) on plan ${row.planId}: ${JSON.stringify(row.seatName)} ${detail}.`);
    if (kind === 'stalled' && row.dispatcher !== control)
      dispatcher.tellDispatcher(row, 'is unfinished, and that seat has gone');
  });
}
