/** What follows from a run's state: its place on the board, word to its proposer, and the card that it now needs. */
import type { Card, CardKind, CardRequest } from '../../protocol/cards.ts';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { attempt } from '../../seams/process/files.ts';
import { HUB, isAgents } from '../cards/cards.ts';
import { HubError } from '../errors.ts';
import { Turns } from '../turns.ts';
import { lossesIn } from './evidence.ts';
import type { RunParts } from './parts.ts';
import { ENVIRONMENT_HINT, installedProviders } from './providers.ts';
import { LIVE, nameOf, OVER, type RunRecord, stateWords } from './run-table.ts';
import type { RunChange } from './runs.ts';
import { capitalised, localTime } from './wording.ts';

interface DueCard extends CardRequest {
  readonly why: string;
  readonly kind?: CardKind;
}

function limitCard({ workers, runs }: RunParts, { id, provider, resetsAt }: RunRecord): DueCard {
  const isLimited = (name: string) => runs.table.open().some((run) => run.provider === name && run.state === 'limited');
  const other = installedProviders(workers).find((name) => !isLimited(name));
  const limit = `${capitalised(provider)} is at its limit${resetsAt ? ` until ${localTime(resetsAt)}` : ''}`;
  const why = `${limit}: ${other ? `carry on with ${capitalised(other)}?` : 'continue once that has lifted.'}`;
  return { action: 'run_continue', input: { run: id, provider: other }, why, kind: 'limit' };
}

function dueCard(parts: RunParts, run: RunRecord): DueCard | undefined {
  const { id, state, cause, workspaceRoot } = run;
  const because = (fallback: string) => (cause ? `${capitalised(cause)}.` : fallback);
  if (state === 'limited') return limitCard(parts, run);
  if (state === 'gate')
    return { action: 'run_approve', input: { run: id }, why: because('Its work is committed, and its tree is clean.') };
  if (state === 'approved') return { action: 'run_sync', input: { run: id }, why: because('It is approved.') };
  // A person who stopped it knows.
  if (LIVE.includes(state) || (state === 'stopped' && !cause)) return undefined;
  if (!OVER.includes(state)) {
    const hint = state === 'failed' ? `\n${ENVIRONMENT_HINT}.` : '';
    return { action: 'run_continue', input: { run: id }, why: `It is ${stateWords(run)}.${hint}` };
  }
  const branch = parts.runs.worktreeOf(run)?.branch;
  const why = `Its run was ${state}, and its worktree is left.`;
  return branch ? { action: 'run_cleanup', input: { workspaceRoot, branches: [branch] }, why } : undefined;
}

function placeOnBoard({ board }: RunParts, { state, planId }: RunRecord): void {
  // A run in trouble keeps its seat, which the board then shows as blocked or dead.
  if ([...LIVE, 'limited', 'failed', 'interrupted'].includes(state)) return;
  board.release(planId);
  if (state === 'approved') board.move(planId, 'CODE REVIEWED');
  if (state === 'rejected') board.move(planId, 'PLAN REVIEWED');
  if (state !== 'merged') return;
  board.complete(planId, { outcome: 'merged' });
  board.move(planId, 'COMPLETED');
}

export function attendToRuns(parts: RunParts): void {
  const { hub, runs, cards, board, peers } = parts;
  const turns = new Turns();

  function runsOf({ request }: Card): RunRecord[] {
    const { run, workspaceRoot, branches } = (request?.input ?? {}) as {
      run?: string;
      workspaceRoot?: string;
      branches?: string[];
    };
    if (!request?.action.startsWith('run_')) return [];
    if (run) return [runs.table.get(run)];
    const worktrees = workspaceRoot && branches ? board.worktrees(workspaceRoot) : [];
    return worktrees.flatMap(({ id, branch }) => (branches?.includes(branch) && runs.table.in(id)) || []);
  }

  async function attend(id: string): Promise<void> {
    const run = await runs.refresh(id);
    const worktree = runs.worktreeOf(run);
    if (worktree && OVER.includes(run.state) && (await lossesIn(worktree)).lines.length === 0) {
      // Where it cannot be removed, its card says why when pressed.
      await runs.removeWorktree(id).catch(() => {});
    }
    const isAbout = (card: Card) => runsOf(card).some((other) => other.id === id);
    await cards.review(isAbout);
    const latest = runs.table.get(id);
    const due = latest.isDismissed ? undefined : dueCard(parts, latest);
    const isDrafted = (card: Card) =>
      card.proposer.address === HUB.address && card.request?.action === due?.action && isAbout(card);
    if (!due || cards.waiting().some(isDrafted)) return;
    // Its worktree may have changed while the card was drafted, in which case it is attended to again.
    await cards.draft(due, due.why, HUB, due.kind).finally(() => runs.refresh(id));
  }

  /** A second try, since git may have been asked in the middle of a commit. */
  function attendSoon({ id }: RunRecord): void {
    turns
      .take(id, () => attend(id).catch(() => attend(id)))
      .catch((error) => {
        // It moved on meanwhile, and is attended to again.
        const hasMoved = error instanceof HubError && error.code === 'CONFLICT';
        if (!hasMoved && !hub.stopping.aborted) log(`run ${id}: ${messageOf(error)}`);
      });
  }

  runs.changed.on(({ run, was }: RunChange) => {
    hub.stale.emit('cards');
    attendSoon(run);
    if (run.state === was) return;
    // Its plan may have been deleted.
    attempt(() => placeOnBoard(parts, run));
    if (LIVE.includes(run.state) || !isAgents(run.proposer)) return;
    peers.notify(run.proposer, `${capitalised(nameOf(run))} is ${stateWords(run)}.`);
  });
  cards.changed.on((card) => {
    for (const run of card.settledAt ? runsOf(card) : []) {
      if (card.state !== 'dismissed') attendSoon(run);
      else if (dueCard(parts, run)?.action === card.request?.action) runs.mark(run.id, { isDismissed: true });
    }
  });
  // The board watches the plans and the worktrees, so a card goes stale without anyone looking at it.
  hub.stale.on((topic) => topic === 'board' && cards.reviewSoon());
  runs.recover();
  const leftOver = board
    .workspaces()
    .flatMap(({ root }) => board.worktrees(root).flatMap(({ id }) => runs.table.in(id) ?? []));
  for (const run of [...runs.table.open(), ...leftOver.filter(({ state }) => OVER.includes(state))]) attendSoon(run);
}
