/** Presses three things for the person, where they have turned it on: go, the gate of its own runs, and sync. */
import type { Autopilot, Card, CardKind } from '../../protocol/cards.ts';
import { attempt } from '../../seams/process/files.ts';
import { AUTOPILOT } from '../cards/cards.ts';
import { Turns } from '../turns.ts';
import type { AutopilotTable } from './autopilot-table.ts';
import { changesOf, linesIn } from './evidence.ts';
import type { Launch } from './launch.ts';
import type { RunParts } from './parts.ts';
import { LIVE, type RunRecord } from './run-table.ts';

/** Agents' settings and git's hooks are kept in these, so a change to one could widen what an agent may do. */
const HIDDEN = /(^|\/)\./;

export const plansOf = ({ request }: Card) => (request?.input as Launch | undefined)?.plans ?? [];
const pressOf = ({ kind, request }: Card) => `${kind} ${request?.input.commit}`;

export function flyAutopilot({ board, runs, cards }: RunParts, table: AutopilotTable): void {
  const turns = new Turns();
  const runOf = ({ request }: Card): RunRecord => runs.table.get(String(request?.input.run));

  function rootOf(card: Card): string | undefined {
    if (card.kind !== 'launch') return runOf(card).workspaceRoot;
    return attempt(() => board.plan(plansOf(card)[0] ?? '').workspaceRoot);
  }

  function openCards(kind: CardKind, { workspaceRoot, since }: Autopilot): Card[] {
    const isOpen = (card: Card) => card.kind === kind && card.state === 'open' && card.createdAt >= since;
    return cards.waiting().filter((card) => isOpen(card) && rootOf(card) === workspaceRoot);
  }

  /** What the person has dismissed stays theirs, however often an agent asks again. */
  function isUntried(card: Card): boolean {
    const { autopilotPressed = [], isDismissed } = runOf(card);
    return !isDismissed && !autopilotPressed.includes(pressOf(card));
  }

  function tried(card: Card): Card {
    const { id, autopilotPressed = [] } = runOf(card);
    runs.mark(id, { autopilotPressed: [...autopilotPressed, pressOf(card)] });
    return card;
  }

  /** A run that the person has sent back or continued is theirs. A binary file has no lines to count, so it is too. */
  async function mayApprove(card: Card, { maxLines }: Autopilot): Promise<boolean> {
    const run = runOf(card);
    if (run.startedBy !== 'autopilot' || run.turn > 1 || run.state !== 'gate') return false;
    const changes = await changesOf(runs.existingWorktree(run), String(card.request?.input.commit));
    return linesIn(changes) <= maxLines && !changes.some(({ path }) => HIDDEN.test(path));
  }

  function mayLaunch(card: Card, { workspaceRoot, base, refused, launched, maxRuns, maxAtOnce }: Autopilot): boolean {
    // A worker's card would be a way round the limits on workers that start workers.
    if (card.proposer.address.startsWith('worker:') || card.request?.input.base !== base) return false;
    const live = runs.table.open().filter((run) => run.workspaceRoot === workspaceRoot && LIVE.includes(run.state));
    const count = plansOf(card).length;
    if (launched + count > maxRuns || live.length + count > maxAtOnce) return false;
    return !plansOf(card).some((planId) => refused.includes(planId));
  }

  /** What a press uses up is stored first, so that a crash cannot give it back. */
  async function nextCard(autopilot: Autopilot): Promise<Card | undefined> {
    const sync = openCards('sync', autopilot).at(-1);
    if (sync && isUntried(sync)) return tried(sync);
    const launch = openCards('launch', autopilot).find((card) => mayLaunch(card, autopilot));
    if (launch) {
      table.save({ ...autopilot, launched: autopilot.launched + plansOf(launch).length });
      return launch;
    }
    for (const gate of openCards('gate', autopilot).filter(isUntried)) {
      const isAllowed = await mayApprove(gate, autopilot).catch(() => false);
      // While git was asked, autopilot may have been turned off, or the card replaced.
      const now = table.in(autopilot.workspaceRoot);
      const isCurrent = now?.since === autopilot.since && openCards('gate', now).some(({ id }) => id === gate.id);
      if (isAllowed && isCurrent) return tried(gate);
    }
    return undefined;
  }

  async function pressNext(root: string): Promise<void> {
    const autopilot = table.in(root);
    const card = autopilot && (await nextCard(autopilot));
    // A failure is on the card. The press itself brings the next look.
    if (card) await cards.press({ id: card.id }, AUTOPILOT).catch(() => {});
  }

  /** Kept apart from the card, which an agent could make stale by editing the plan. */
  function noteRefusal(card: Card): void {
    if (card.kind !== 'launch' || !['held', 'dismissed'].includes(card.state)) return;
    const autopilot = table.in(rootOf(card) ?? '');
    if (autopilot) table.save({ ...autopilot, refused: [...new Set([...autopilot.refused, ...plansOf(card)])] });
  }

  const look = () =>
    Promise.all(table.active().map(({ workspaceRoot: root }) => turns.take(root, () => pressNext(root))));
  cards.changed.on(noteRefusal);
  cards.changed.on(look);
  runs.changed.on(look);
}
