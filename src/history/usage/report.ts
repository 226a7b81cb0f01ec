import { projectRootOf } from '../../protocol/projects-file.ts';
import { addDays, dayOf, startOfDay } from '../log/days.ts';
import type { Catalog } from '../pricing/catalog.ts';
import type { Cost } from '../pricing/cost.ts';
import { CostTally } from '../pricing/tally.ts';
import type { Request } from './request.ts';
import type { Usage } from './tokens.ts';

export type Grouping = 'day' | 'project' | 'model' | 'session' | 'agent';

export interface Selection {
  readonly by: Grouping;
  /** Local days, both included. */
  readonly since?: string;
  readonly until?: string;
}

export interface Figures {
  readonly requests: number;
  readonly usage: Usage;
  readonly cost_usd: number | null;
  readonly cost: Cost;
}

export interface Row extends Figures {
  /** Empty where the log does not say. */
  readonly key: string;
  readonly agents: readonly string[];
  readonly models: readonly string[];
  /** Only by session. */
  readonly project?: string;
  readonly first_at: string;
  readonly last_at: string;
}

export interface Report extends Selection {
  readonly rows: readonly Row[];
  readonly totals: Figures;
}

interface Bucket {
  readonly tally: CostTally;
  first: Request;
  lastAt: number;
}

/** Every time zone's day starts on a quarter of an hour. */
const QUARTER_HOUR_MS = 900_000;

function remembered<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key) => known.get(key) ?? (known.set(key, compute(key)).get(key) as Value);
}

function figuresOf(tally: CostTally): Figures {
  const cost = tally.cost();
  return { requests: tally.events, usage: tally.usage(), cost_usd: cost.api_equivalent_usd, cost };
}

export function reportOf(requests: Iterable<Request>, selection: Selection, catalog: Catalog): Report {
  const { by, since, until } = selection;
  const [from, to] = [since ? startOfDay(since) : 0, until ? startOfDay(addDays(until, 1)) : Number.POSITIVE_INFINITY];
  const dayOfQuarter = remembered((quarter: number) => dayOf(quarter * QUARTER_HOUR_MS));
  const projectOf = remembered((cwd: string) => cwd && projectRootOf(cwd));
  const keys: Record<Grouping, (request: Request) => string> = {
    day: ({ at }) => dayOfQuarter(Math.floor(at / QUARTER_HOUR_MS)),
    project: ({ cwd }) => projectOf(cwd),
    model: ({ identity }) => identity.model ?? '',
    session: ({ session }) => session,
    agent: ({ identity }) => identity.agent ?? '',
  };

  const buckets = new Map<string, Bucket>();
  for (const request of requests) {
    if (request.at < from || request.at >= to) continue;
    const key = keys[by](request);
    let bucket = buckets.get(key);
    if (!bucket) {
      bucket = { tally: new CostTally(catalog), first: request, lastAt: request.at };
      buckets.set(key, bucket);
    }
    bucket.tally.add(request);
    if (request.at < bucket.first.at) bucket.first = request;
    bucket.lastAt = Math.max(bucket.lastAt, request.at);
  }

  const rows = [...buckets].map(([key, { tally, first, lastAt }]): Row => {
    const named = (field: 'agent' | 'model') => [...new Set(tally.identities.flatMap((it) => it[field] ?? []))].sort();
    return {
      key,
      agents: named('agent'),
      models: named('model'),
      project: by === 'session' ? projectOf(first.cwd) : undefined,
      first_at: new Date(first.at).toISOString(),
      last_at: new Date(lastAt).toISOString(),
      ...figuresOf(tally),
    };
  });
  const byTime = (a: Row, b: Row) => Date.parse(a.last_at) - Date.parse(b.last_at);
  const byCost = (a: Row, b: Row) => (b.cost_usd ?? -1) - (a.cost_usd ?? -1) || byTime(a, b);
  const tallies = [...buckets.values()].map(({ tally }) => tally);
  return {
    ...selection,
    rows: rows.sort(by === 'day' || by === 'session' ? byTime : byCost),
    totals: figuresOf(CostTally.sum(catalog, tallies)),
  };
}
