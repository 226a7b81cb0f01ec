/** The hub's workers: each a child of the session that asked for it, or else a headless row of its own. */
import type { Evidence } from '../core/evidence.ts';
import { type Child, MAIN, newSession } from '../core/session.ts';
import type { Answer } from '../protocol/prompts.ts';
import type { WorkerAnswer, WorkerReport } from '../protocol/workers.ts';
import type { Offer } from '../seams/agents/control.ts';
import { troubleSeen } from '../seams/agents/trouble-evidence.ts';
import { birthOf, readStat, startTimeOf } from '../seams/process/proc.ts';
import type { ProcessStat } from '../seams/process/stat.ts';
import type { Caller } from './caller.ts';
import type { Store } from './store.ts';

interface Entry {
  readonly address: string;
  readonly hub: Caller;
  readonly keeper: ProcessStat;
  readonly report: WorkerReport;
  readonly changedAt: number;
  /** By the request's id. */
  readonly offers: Map<string, Offer>;
}

const SOURCE = 'hub';
const CONFIRMATION_WAIT_MS = 4000;

function activityOf({ requests: [request], isBusy }: WorkerReport) {
  return request?.kind ?? (isBusy ? 'working' : 'idle');
}

function childOf({ address, report, changedAt }: Entry): Child {
  const { name, provider, parentWorker, startedAt, isBusy, requests: [request] = [] } = report;
  return {
    id: address,
    parentId: parentWorker,
    nickname: name,
    role: provider,
    startedAt,
    lifecycle: 'running',
    runtime: isBusy ? 'active' : 'idle',
    attention: request?.kind,
    tool: request?.tool,
    at: changedAt,
    changedAt,
  };
}

function ownEvidence({ report, changedAt: at }: Entry): Evidence[] {
  const { name, usage, trouble, requests: [request] = [] } = report;
  return [
    { type: 'named', name },
    { type: 'usage_seen', usage },
    { type: 'turn_withdrawn' },
    { type: 'reported', report: { source: SOURCE, at, activity: activityOf(report) } },
    ...(request
      ? [
          {
            type: 'prompt_opened',
            prompt: { writer: MAIN, tool: request.tool, attention: request.kind, since: request.since },
          } as const,
        ]
      : []),
    ...(trouble ? [troubleSeen(trouble, SOURCE)] : []),
  ];
}

export class WorkerRows {
  readonly #store: Store;
  readonly #entries = new Map<string, Entry>();
  readonly #departures = new WeakMap<Caller, AbortSignal>();
  readonly #confirmations = new Map<string, () => void>();
  /** The workers that each row shows, by its pid. */
  #rows = new Map<number, Entry[]>();

  constructor(store: Store) {
    this.#store = store;
    store.onChange((before, after) => {
      // A session that comes or goes may be a worker's parent.
      if (this.#entries.size > 0 && !(before && after)) setImmediate(() => this.#place());
    });
  }

  /** With no report, the worker has ended. */
  take(hub: Caller, address: string, report: WorkerReport | undefined): void {
    const known = this.#entries.get(address);
    if (!hub.push || (known && known.hub !== hub)) throw new Error('a worker is reported by its hub alone');
    if (this.#departureOf(hub).aborted) return;
    const keeper = report && readStat(report.pid);
    if (report && keeper?.parent === hub.pid) {
      const isSame = known && activityOf(known.report) === activityOf(report);
      const offers = report.requests.map(({ id, ...request }): [string, Offer] => [
        id,
        known?.offers.get(id) ?? {
          ...request,
          writer: address,
          answer: (answer: Answer) => this.#answer(hub, { worker: address, request: id, answer }),
        },
      ]);
      const changedAt = isSame ? known.changedAt : Date.now();
      this.#entries.set(address, { address, hub, keeper, report, changedAt, offers: new Map(offers) });
    } else this.#entries.delete(address);
    this.#place();
    for (const id of known?.offers.keys() ?? [])
      if (!this.#entries.get(address)?.offers.has(id)) this.#confirmations.get(id)?.();
  }

  hasRow(pid: number): boolean {
    return this.#store.get(pid)?.worker !== undefined;
  }

  offersOf(pid: number): Offer[] {
    return this.#rows.get(pid)?.flatMap(({ offers }) => [...offers.values()]) ?? [];
  }

  #answer(hub: Caller, answer: WorkerAnswer): Promise<void> {
    return new Promise<void>((resolve, reject) => {
      const timer = setTimeout(() => {
        // This offer is spent, but a prompt that is still open must not drop out of the queue.
        const offers = this.#entries.get(answer.worker)?.offers;
        const spent = offers?.get(answer.request);
        if (spent) offers?.set(answer.request, { ...spent });
        reject(new Error('the hub did not confirm the answer'));
      }, CONFIRMATION_WAIT_MS);
      this.#confirmations.set(answer.request, () => resolve(clearTimeout(timer)));
      hub.push?.(answer);
    }).finally(() => this.#confirmations.delete(answer.request));
  }

  #departureOf(hub: Caller): AbortSignal {
    const known = this.#departures.get(hub);
    if (known) return known;
    const departure = hub.awaitDeparture(false);
    this.#departures.set(hub, departure);
    departure.addEventListener('abort', () => {
      for (const [address, entry] of this.#entries) if (entry.hub === hub) this.#entries.delete(address);
      this.#place();
    });
    return departure;
  }

  /** The pid of the row that shows it. */
  #rowOf(entry: Entry): number {
    const { parentWorker = '', parentPid = 0, pid, startedAt } = entry.report;
    const above = this.#entries.get(parentWorker);
    // A parent is older, which also rules out a loop.
    if (above && above.report.startedAt < startedAt) return this.#rowOf(above);
    const session = this.#store.get(parentPid);
    return session?.listed && !session.worker ? parentPid : pid;
  }

  #place(): void {
    const before = this.#rows;
    this.#rows = new Map();
    for (const entry of this.#entries.values()) {
      const pid = this.#rowOf(entry);
      this.#rows.set(pid, [...(this.#rows.get(pid) ?? []), entry]);
    }
    for (const pid of new Set([...before.keys(), ...this.#rows.keys()])) {
      const [was = [], entries = []] = [before.get(pid), this.#rows.get(pid)];
      if (was.length !== entries.length || entries.some((entry, index) => entry !== was[index]))
        this.#show(pid, entries);
    }
  }

  #show(pid: number, entries: readonly Entry[]): void {
    const store = this.#store;
    const own = entries.find(({ report }) => report.pid === pid);
    const workers = entries.filter((entry) => entry !== own).map(childOf);
    if (own && !store.get(pid)) {
      const {
        keeper,
        address: worker,
        report: { provider: agent, cwd },
      } = own;
      const facts = { pid, birth: birthOf(keeper), startedAt: startTimeOf(keeper), agent, cwd, tty: '', worker };
      store.add(newSession({ ...facts, headless: true, suspended: false, listed: false }));
    }
    if (own) {
      const listed = { type: 'process_changed', facts: { listed: true } } as const;
      store.apply(pid, [listed, ...ownEvidence(own), { type: 'workers_seen', workers }]);
    } else if (this.hasRow(pid)) store.remove(pid);
    else store.apply(pid, [{ type: 'workers_seen', workers }]);
  }
}
