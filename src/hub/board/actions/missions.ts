import * as z from 'zod';
import { attempt } from '../../../seams/process/files.ts';
import { HubError } from '../../errors.ts';
import { Turns } from '../../turns.ts';
import { preflightPrompt } from '../mission-control.ts';
import type { BoardParts } from '../parts.ts';
import { name, routed, text, workspaceRoot } from './fields.ts';

export function missionActions({ missions, workspaces, seats, dispatcher }: BoardParts) {
  const input = z.object({ workspaceRoot });
  const handoffs = new Turns();
  return {
    log: routed('GET', '/mission-control/session-log', {
      name: 'mission_log',
      description: "Mission Control's session file.",
      input,
      run: ({ workspaceRoot }, { caller }) => missions.log(workspaces.rootOf(workspaceRoot, caller)),
    }),
    start: routed('POST', '/mission-control/start', {
      name: 'mission_start',
      description: "Sends the pre-flight prompt to Mission Control's seat, or returns it if there is none.",
      input,
      async run({ workspaceRoot }, { caller }) {
        const root = workspaces.rootOf(workspaceRoot, caller);
        const seat = seats.reachable(caller).find(({ address }) => address === missions.of(root).address);
        const prompt = preflightPrompt(root);
        if (!seat)
          return {
            mode: 'clipboard',
            prompt: `First run: switchboard-hub api POST /mission-control/adopt\n\n${prompt}`,
          };
        return {
          mode: 'terminal',
          seat: seat.name,
          delivery: (await dispatcher.deliver(seat, prompt, caller)).outcome,
        };
      },
    }),
    adopt: routed('POST', '/mission-control/adopt', {
      name: 'mission_adopt',
      description: 'Makes the caller Mission Control, and returns its pre-flight prompt.',
      input: input.extend({ terminalName: text.max(200).optional() }),
      run({ workspaceRoot, terminalName }, { caller }) {
        const root = workspaces.rootOf(workspaceRoot, caller);
        const seat = attempt(() => seats.sender(terminalName || undefined, caller));
        missions.adopt(root, seat?.address ?? null);
        const note = seat ? undefined : 'no live seat matches, so read turn ends with `switchboard-hub reports`';
        return { mode: 'adopted', prompt: preflightPrompt(root), seat: seat?.name ?? null, liveDelivery: !!seat, note };
      },
    }),
    confirm: routed('POST', '/mission-control/confirm', {
      name: 'mission_confirm',
      description: 'Arms Mission Control, once its session file is written.',
      input,
      run: ({ workspaceRoot }, { caller }) => ({ sessionFile: missions.arm(workspaces.rootOf(workspaceRoot, caller)) }),
    }),
    handoff: routed('POST', '/mission-control/handoff', {
      name: 'mission_handoff',
      description: "Gives the first staged card to a lead, logs the summary, and ends Mission Control's part.",
      input: input.extend({
        headTerminal: name,
        summary: text.min(1).max(20_000),
        stagedCount: z.number().int().min(0).optional(),
        firstCardPlanId: name.optional(),
      }),
      run({ workspaceRoot, headTerminal, summary, stagedCount, firstCardPlanId }, { caller }) {
        const root = workspaces.rootOf(workspaceRoot, caller);
        return handoffs.take(root, async () => {
          const { state } = missions.of(root);
          if (state === 'armed' || state === 'handed-off')
            throw new HubError('CONFLICT', `Mission Control is ${state} already`);
          if (!seats.list(caller).some((seat) => [seat.name, seat.address].includes(headTerminal))) {
            throw new HubError('CONFLICT', `no live seat is named "${headTerminal}"`);
          }
          const head = seats.resolve(headTerminal, caller);
          const { ready, waiting } = dispatcher.queue(root);
          const [first, staged] = [ready[0]?.planId, ready.length + waiting.length];
          if (!first) throw new HubError('CONFLICT', 'no staged card is ready');
          if ((firstCardPlanId ?? first) !== first || (stagedCount ?? staged) !== staged) {
            throw new HubError(
              'CONFLICT',
              `the queue is not as described: it has ${staged} cards, and ${first} is first`,
            );
          }
          missions.log(root);
          const { dispatched } = await dispatcher.next(root, head, caller);
          if (!dispatched) throw new HubError('CONFLICT', 'no staged card is ready');
          missions.set(root, { state: 'handed-off', address: null });
          missions.append(root, `Handed ${staged} staged cards to ${head.name}: ${summary}`);
          return { headTerminal: head.name, stagedCount: staged, dispatched };
        });
      },
    }),
    stop: routed('POST', '/mission-control/stop', {
      name: 'mission_stop',
      description: 'Disarms Mission Control, and archives its session file.',
      input,
      run: ({ workspaceRoot }, { caller }) => ({ archivedTo: missions.stop(workspaces.rootOf(workspaceRoot, caller)) }),
    }),
  };
}
