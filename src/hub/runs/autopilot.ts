/** Presses three things for the person, where they have turned it on: go, the gate of its own runs, and sync. */
import * as z from 'zod';
import type { Autopilot, Card } from '../../protocol/cards.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { attempt } from '../../seams/process/files.ts';
import { type Action, action } from '../action.ts';
import type { Caller } from '../caller.ts';
import { AUTOPILOT } from '../cards/cards.ts';
import { HubError } from '../errors.ts';
import { Turns } from '../turns.ts';
import type { AutopilotTable } from './autopilot-table.ts';
import { PRESS } from './controls.ts';
import { changesOf } from './evidence.ts';
import type { Launch } from './launch.ts';
import type { RunParts } from './parts.ts';
import { LIVE, type RunRecord } from './run-table.ts';
import { counted } from './wording.ts';

const input = z.object({
  on: z.boolean(),
  workspaceRoot: z.string().max(4096).optional(),
  hours: z.number().positive().max(168).default(8),
  maxRuns: z.int().min(1).max(100).default(5),
  maxAtOnce: z.int().min(1).max(10).default(2),
  maxLines: z.int().min(1).max(100_000).default(500),
});

type Setting = z.output<typeof input>;

export function autopilotSet({ hub, board }: RunParts, table: AutopilotTable): Action {
  function freeze(setting: Setting, caller: Caller) {
    const workspaceRoot = board.rootOf(setting.workspaceRoot, caller);
    if (!setting.on && !table.in(workspaceRoot)) throw new HubError('CONFLICT', `autopilot is off in ${workspaceRoot}`);
    return { ...setting, workspaceRoot };
  }
  return action({
    ...PRESS,
    name: 'autopilot_set',
    description: 'turn autopilot on or off. It presses go, the gate of its own runs, and sync.',
    input,
    proposal: {
      freeze,
      subject: ({ workspaceRoot = '' }) => table.in(workspaceRoot)?.since ?? 'off',
      words: ({ on, workspaceRoot }) => `turn autopilot ${on ? 'on' : 'off'} in ${workspaceRoot}`,
      details: ({ on, hours, maxRuns, maxAtOnce, maxLines }) =>
        on
          ? [
              `For ${counted(hours, 'hour')}, and without asking you, it will:`,
              `  launch up to ${counted(maxRuns, 'run')} that agents propose, ${maxAtOnce} at a time`,
              `  approve each of those that changes at most ${counted(maxLines, 'line')}, unread`,
              '  merge each run that is approved',
            ].join('\n')
          : '',
    },
    run(given, { caller }) {
      const { on, hours, ...limits } = freeze(given, caller);
      const [since, until] = [wireTime(Date.now()), wireTime(Date.now() + hours * 3_600_000)];
      if (on) table.save({ ...limits, since, until, launched: 0 });
      else table.remove(limits.workspaceRoot);
      hub.stale.emit('cards');
      return { on, workspaceRoot: limits.workspaceRoot, until: on ? until : undefined };
    },
  });
}

export function flyAutopilot({ board, runs, cards }: RunParts, table: AutopilotTable): void {
  const runOf = ({ request }: Card): RunRecord => runs.table.get(String(request?.input.run));
  const plansOf = ({ request }: Card) => (request?.input as Launch | undefined)?.plans ?? [];

  function rootOf(card: Card): string | undefined {
    if (card.kind !== 'launch') return runOf(card).workspaceRoot;
    return attempt(() => board.plan(plansOf(card)[0] ?? '').workspaceRoot);
  }

  /** A binary file has no lines to count, so it is left to the person. */
  async function mayApprove(card: Card, { maxLines }: Autopilot): Promise<boolean> {
    const run = runOf(card);
    if (run.startedBy !== 'autopilot' || run.state !== 'gate') return false;
    const changes = await changesOf(runs.existingWorktree(run), String(card.request?.input.commit));
    return changes.reduce((sum, { added, removed }) => sum + added + removed, 0) <= maxLines;
  }

  /** A worker's card would be a way round the limits on workers that start workers. */
  function mayLaunch(card: Card, { workspaceRoot, launched, maxRuns, maxAtOnce }: Autopilot): boolean {
    const live = runs.table.open().filter((run) => run.workspaceRoot === workspaceRoot && LIVE.includes(run.state));
    const count = plansOf(card).length;
    return (
      !card.proposer.address.startsWith('worker:') && launched + count <= maxRuns && live.length + count <= maxAtOnce
    );
  }

  /** What it uses up is stored first, so that a crash cannot give it back. */
  async function nextCard(autopilot: Autopilot): Promise<Card | undefined> {
    const { workspaceRoot: root, since } = autopilot;
    const open = (kind: Card['kind']) =>
      cards
        .waiting()
        .filter(
          (card) => card.kind === kind && card.state === 'open' && card.createdAt >= since && rootOf(card) === root,
        );
    const sync = open('sync').at(-1);
    if (sync && runOf(sync).autopilotSynced !== sync.request?.input.commit) {
      runs.mark(runOf(sync).id, { autopilotSynced: String(sync.request?.input.commit) });
      return sync;
    }
    const launch = open('launch').find((card) => mayLaunch(card, autopilot));
    if (launch) {
      table.save({ ...autopilot, launched: autopilot.launched + plansOf(launch).length });
      return launch;
    }
    for (const gate of open('gate')) {
      const isAllowed = await mayApprove(gate, autopilot).catch(() => false);
      if (isAllowed && !approved.has(`${gate.request?.input.commit}`) && table.in(root)?.since === since) {
        approved.add(`${gate.request?.input.commit}`);
        return gate;
      }
    }
    return undefined;
  }

  /** A gate that it could not approve is drafted again, for the person. */
  const approved = new Set<string>();
  const turns = new Turns();
  const look = () =>
    Promise.all(
      table.active().map(({ workspaceRoot: root }) =>
        turns.take(root, async () => {
          const autopilot = table.in(root);
          const card = autopilot && (await nextCard(autopilot));
          // A failure is on the card. The press itself brings the next look.
          if (card) await cards.press({ id: card.id }, AUTOPILOT).catch(() => {});
        }),
      ),
    );
  cards.changed.on(look);
  runs.changed.on(look);
}
