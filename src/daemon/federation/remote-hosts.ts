/** Every other host's sessions: from their frames to the aggregate view. */
import { type Identity, isSameInstant } from '../../core/selector.ts';
import type { HostStatus } from '../../protocol/hosts.ts';
import { log } from '../../protocol/log.ts';
import type { Question } from '../../protocol/requests.ts';
import type { Stop } from '../../seams/process/native.ts';
import { HOSTNAME } from '../publisher.ts';
import type { Landing, Remotes, Surroundings } from '../remotes.ts';
import { skewAfter } from './clock-skew.ts';
import { quoted, Refusal } from './failures.ts';
import type { Frame, RawRow } from './frame.ts';
import { Link, type LinkEvents } from './link.ts';
import type { Pace } from './pace.ts';
import { RemoteRow } from './remote-row.ts';
import { bounded, type Report, readReport } from './report.ts';
import { RowOrder } from './row-order.ts';
import { Sightings } from './sightings.ts';
import { watchForWake } from './wake.ts';

/** What publishing a frame costs after it has been read. */
const PUBLISH_MS = 2;

interface Host {
  readonly link: Link;
  /** By pid. */
  rows: ReadonlyMap<number, RemoteRow>;
  /** By the row's text, so that only what has changed is validated again. */
  reports: ReadonlyMap<string, Report>;
  skewMs: number;
}

/** Nothing for one that is nested too deeply to write. */
function textOf(raw: RawRow): string | undefined {
  try {
    return JSON.stringify(raw);
  } catch {
    return undefined;
  }
}

export class RemoteHosts implements Remotes {
  readonly #around: Surroundings;
  readonly #links: readonly Link[];
  /** By hostname. */
  readonly #hosts = new Map<string, Host>();
  readonly #rows = new Map<string, RemoteRow>();
  readonly #order = new RowOrder();
  readonly #listeners: ((key: string) => void)[] = [];
  readonly #sightings: Sightings;
  readonly #stopWakeWatch: Stop;

  constructor(destinations: readonly string[], around: Surroundings) {
    this.#around = around;
    this.#sightings = new Sightings(around.placements);
    around.placements.add({
      seats: () => this.#sightings.seatsFor(this.#rows.values()),
      look: (focus) => {
        this.#sightings.focus = focus;
        this.#lookAgain();
      },
    });
    const events: LinkEvents = {
      claim: (hostname, link) => this.#claim(hostname, link),
      take: (frame, pace, signal) => this.#take(frame, pace, signal),
      release: (hostname) => this.#release(hostname),
    };
    const repeated = destinations.filter((destination, index) => destinations.indexOf(destination) < index);
    for (const name of repeated) log(`remote: destination=${quoted(name)} is given twice, and is connected to once`);
    this.#links = [...new Set(destinations)].map((destination) => new Link(destination, events));
    this.#stopWakeWatch = watchForWake(() => {
      for (const link of this.#links) link.wake();
    });
  }

  get(key: string): RemoteRow | undefined {
    return this.#rows.get(key);
  }

  onChange(listener: (key: string) => void): void {
    this.#listeners.push(listener);
  }

  landingOf({ hostname = '', pid, started_at }: Identity): Landing {
    this.#around.placements.flush();
    const host = this.#hosts.get(hostname.toLowerCase());
    if (!host) throw new Error(`no host "${hostname}" is connected`);
    const row = host.rows.get(pid);
    const name = `session ${pid} on ${hostname}`;
    if (!row || !isSameInstant(row.wire.started_at, started_at)) throw new Error(`${name} is no longer live`);
    if (row.session.headless) throw new Error('headless session (claude -p) has no window to focus');
    const { seat, obstacle } = row.sighting;
    if (!seat) throw new Error(`${name} is observe-only: ${obstacle ?? 'its window is still being looked for'}`);
    return {
      seat,
      arrived: () => {
        this.#sightings.panes.jumpedTo(seat);
        const now = this.#rows.get(row.key);
        if (!now?.sighting.showing) return;
        this.#replace(host, new Map(host.rows).set(pid, new RemoteRow(now.host, now.report, now.sighting, now, true)));
      },
    };
  }

  hosts(retry = false): HostStatus[] {
    return this.#links.map((link) => {
      if (retry) link.retry();
      const status = link.status();
      return { ...status, sessions: this.#hosts.get(status.hostname ?? '')?.rows.size ?? 0 };
    });
  }

  hearFromPane(news: Question<'pane-bind' | 'pane-state'>): void {
    this.#sightings.panes.hear(news);
  }

  close(): void {
    this.#stopWakeWatch();
    for (const link of this.#links) link.stop();
  }

  #claim(hostname: string, link: Link): void {
    const advice = 'if they are two machines, rename one and restart its daemon';
    if (hostname === HOSTNAME) {
      throw new Refusal('local_hostname', `it has this machine's hostname, ${hostname}; ${advice}`);
    }
    const holder = this.#hosts.get(hostname)?.link.destination;
    if (holder) throw new Refusal('duplicate_hostname', `${holder} has the same hostname, ${hostname}; ${advice}`);
    this.#hosts.set(hostname, { link, rows: new Map(), reports: new Map(), skewMs: 0 });
  }

  #release(hostname: string): void {
    const host = this.#hosts.get(hostname);
    this.#hosts.delete(hostname);
    if (host) this.#replace(host, new Map());
  }

  async #take({ host: hostname, rows, sentAt }: Frame, pace: Pace, signal: AbortSignal): Promise<void> {
    const host = this.#hosts.get(hostname);
    if (!host) return;
    const skewMs = skewAfter(host.skewMs, Date.now() - sentAt);
    const known = skewMs === host.skewMs ? host.reports : undefined;
    const reports = new Map<string, Report>();
    for (const raw of rows) {
      pace.charge(() => {
        const text = textOf(raw);
        if (text === undefined) throw new Refusal('invalid_frame', 'it sent a session that is nested too deeply');
        reports.set(text, known?.get(text) ?? readReport(bounded(raw) as RawRow, skewMs));
      });
      await pace.giveWay();
    }
    if (signal.aborted || host !== this.#hosts.get(hostname)) return;
    host.reports = reports;
    host.skewMs = skewMs;
    const rowFor = (report: Report) => [report.row.pid, this.#rowFor(hostname, report, host)] as const;
    pace.charge(() => this.#replace(host, new Map([...reports.values()].map(rowFor))), PUBLISH_MS);
  }

  #rowFor(hostname: string, report: Report, { rows }: Host): RemoteRow {
    const samePid = rows.get(report.row.pid);
    const before = samePid?.wire.started_at === report.row.started_at ? samePid : undefined;
    if (before?.report === report) return before;
    return new RemoteRow(hostname, report, this.#sightings.of(hostname, report, before), before);
  }

  #lookAgain(): void {
    for (const host of this.#hosts.values()) {
      let rows: Map<number, RemoteRow> | undefined;
      for (const [pid, row] of host.rows) {
        const sighting = this.#sightings.of(row.host, row.report, row);
        if (sighting === row.sighting) continue;
        rows ??= new Map(host.rows);
        rows.set(pid, new RemoteRow(row.host, row.report, sighting, row));
      }
      if (rows) this.#replace(host, rows);
    }
  }

  #replace(host: Host, rows: ReadonlyMap<number, RemoteRow>): void {
    const gone = [...host.rows.values()].filter(({ key, wire }) => rows.get(wire.pid)?.key !== key);
    const changed = [...rows.values()].filter((row) => !row.looksLike(this.#rows.get(row.key)));
    host.rows = rows;
    for (const { key } of gone) this.#rows.delete(key);
    for (const row of rows.values()) this.#rows.set(row.key, row);
    // So that the terminals which only they passed through are let go.
    if (gone.length > 0) this.#around.placements.updateSoon();
    if (gone.length + changed.length === 0) return;
    this.#around.publisher.setRemoteRows(this.#order.after(changed, this.#rows));
    for (const { key } of [...gone, ...changed]) for (const listener of this.#listeners) listener(key);
  }
}
