/** Which plans wait for which, and so what can start now. */
import { posix } from 'node:path';
import type { ColumnId } from '../../protocol/board.ts';
import { HubError } from '../errors.ts';
import type { Ground } from './ground.ts';
import type { Declared } from './plan-file.ts';
import { isDone, isPresent, isReadable, type PlanRow } from './plan-table.ts';

export interface Edge {
  readonly planId: string;
  readonly dependsOn: string;
}

type Graph = Map<string, string[]>;

export function edgesOf({ store }: Ground, root: string): Edge[] {
  const sql =
    'SELECT edge.* FROM board_dependencies AS edge CROSS JOIN board_plans USING (planId) WHERE root = ? ORDER BY edge.rowid';
  return store.all(sql, root);
}

function link(graph: Graph, from: string, to: string): void {
  if (!graph.get(from)?.push(to)) graph.set(from, [to]);
}

/** The ids along a way from a plan back to itself, if there is one. */
export function cycleThrough(edges: readonly Edge[], start: string): string[] | undefined {
  const graph: Graph = new Map();
  for (const { planId, dependsOn } of edges) link(graph, planId, dependsOn);
  const reachedFrom = new Map<string, string>();
  const reached = [start];
  for (const from of reached) {
    for (const to of graph.get(from) ?? []) {
      if (!reachedFrom.has(to) && reachedFrom.set(to, from)) reached.push(to);
    }
  }
  if (!reachedFrom.has(start)) return undefined;
  const way = [start];
  for (let step = reachedFrom.get(start); step && step !== start; step = reachedFrom.get(step)) way.push(step);
  return [start, ...way.reverse()];
}

function featuresOf({ store }: Ground, root: string): Map<string, string> {
  const sql = 'SELECT planId, featureId FROM board_plans WHERE featureId IS NOT NULL AND root = ?';
  return new Map(store.all<{ planId: string; featureId: string }>(sql, root).map((row) => [row.planId, row.featureId]));
}

/** A feature is sent as a whole, so a cycle may also run in and out of one. Call it inside the transaction that made the change. */
export function refuseCycles(ground: Ground, root: string, planId: string): void {
  const edges = edgesOf(ground, root);
  const features = featuresOf(ground, root);
  const whole = (id: string) => features.get(id) ?? id;
  const betweenWholes = edges.flatMap((edge) => {
    const isAmongSiblings = features.has(edge.planId) && features.get(edge.planId) === features.get(edge.dependsOn);
    return isAmongSiblings ? [] : [{ planId: whole(edge.planId), dependsOn: whole(edge.dependsOn) }];
  });
  const cycle = cycleThrough(edges, planId) ?? cycleThrough(betweenWholes, whole(planId));
  if (cycle)
    throw new HubError('BAD_INPUT', `that would make a dependency cycle: ${cycle.slice(0, 20).join(' → ')}`, { cycle });
}

export interface Analysis {
  readonly dependsOn?: readonly string[];
  readonly analysisFileSet?: readonly string[];
  readonly mapFingerprint?: string;
}

/** Replaces whichever parts are given. */
export function recordAnalysis(
  ground: Ground,
  row: PlanRow,
  { dependsOn, analysisFileSet, mapFingerprint }: Analysis,
): void {
  const { store, plans } = ground;
  store.transaction(() => {
    if (dependsOn) {
      store.run('DELETE FROM board_dependencies WHERE planId = ?', row.planId);
      for (const id of new Set(dependsOn)) {
        store.run('INSERT INTO board_dependencies VALUES (?, ?)', row.planId, plans.get(id, row.root).planId);
      }
      refuseCycles(ground, row.root, row.planId);
    }
    plans.update(row.planId, {
      ...(analysisFileSet && { analysisFiles: JSON.stringify(analysisFileSet), analysisHash: row.hash }),
      ...(mapFingerprint !== undefined && { mapFingerprint }),
    });
  });
}

/** The files that it will touch: by its last analysis, else by its own word. */
export function filesOf({ analysisFiles, declared }: PlanRow): string[] {
  return analysisFiles ? JSON.parse(analysisFiles) : ((JSON.parse(declared) as Declared).files ?? []);
}

/** For each plan that waits, the unfinished plans that it waits for. A feature also waits for what its subtasks need from outside it. */
export function waitsOf(ground: Ground, root: string): Graph {
  const edges = edgesOf(ground, root);
  const rows = ground.plans.refresh();
  const waits: Graph = new Map();
  for (const { planId, dependsOn } of edges) {
    const [row, needed] = [rows.get(planId), rows.get(dependsOn)];
    if (!row || !needed || !isPresent(row) || !isPresent(needed) || isDone(needed)) continue;
    const feature = row.featureId !== needed.featureId && !isDone(row) ? row.featureId : null;
    for (const waiter of [planId, feature]) {
      if (waiter && !waits.get(waiter)?.includes(dependsOn)) link(waits, waiter, dependsOn);
    }
  }
  return waits;
}

/** The files that a batch has taken. A folder stands for everything in it. */
class Claims {
  readonly #paths = new Set<string>();
  readonly #parents = new Set<string>();

  /** Takes all or none. */
  take(paths: readonly string[]): boolean {
    const lineages = paths.map((path) => {
      const parts = posix.normalize(`/${path}`).split('/').filter(Boolean);
      return ['', ...parts.map((_, index) => parts.slice(0, index + 1).join('/'))].reverse();
    });
    const clashes = (lineage: string[]) =>
      this.#parents.has(lineage[0] ?? '') || lineage.some((path) => this.#paths.has(path));
    if (lineages.some(clashes)) return false;
    for (const [path = '', ...parents] of lineages) {
      this.#paths.add(path);
      for (const parent of parents) this.#parents.add(parent);
    }
    return true;
  }
}

export function sendableBatch(ground: Ground, root: string, column: ColumnId) {
  const inColumn = ground.plans.onBoard(root).filter(({ kanbanColumn }) => kanbanColumn === column);
  const ids = new Set(inColumn.map(({ planId }) => planId));
  const isStale = ({ analysisFiles, analysisHash, hash }: PlanRow) => analysisFiles !== null && analysisHash !== hash;
  const waits = waitsOf(ground, root);
  const claims = new Claims();
  const sendable = inColumn.filter((row) => {
    if (ids.has(row.featureId ?? '') || waits.has(row.planId) || row.dispatchedAt || isDone(row) || !isReadable(row))
      return false;
    const whole = [row, ...(row.isFeature ? ground.plans.subtasksOf(row.planId) : [])];
    return !whole.some(isStale) && claims.take(whole.flatMap(filesOf).map((path) => path.replace(`${root}/`, '')));
  });
  return {
    sendablePlanIds: sendable.map(({ planId }) => planId),
    stalePlanIds: inColumn.filter(isStale).map(({ planId }) => planId),
  };
}
