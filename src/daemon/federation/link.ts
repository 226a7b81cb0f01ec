/** Keeps one destination connected, and decides when its rows can no longer stand. */
import type { FailureCause, HostFailure, HostStatus } from '../../protocol/hosts.ts';
import { log } from '../../protocol/log.ts';
import { wireTime } from '../../protocol/snapshot.ts';
import { destinationFault, failure, quoted, Refusal } from './failures.ts';
import { type Frame, parseFrame } from './frame.ts';
import { Pace } from './pace.ts';
import { hasMaster, runSsh } from './ssh.ts';

/** A try that starts this long after the break and fails confirms the loss. An earlier one may meet a brief outage. */
const OUTAGE_MS = 2500;
/** The longest that rows stand with no stream. */
const HOLD_MS = 10_000;
/** Links that keep ending sooner than this are backed off from, like failures. */
const STEADY_MS = 10_000;
const RETRY_DELAYS_MS = [0, 1000, 2000, 4000, 8000, 15_000, 30_000];
/** Servers ban an address that keeps failing to log in. */
const LOGIN_RETRY_DELAYS_MS = [15_000, 60_000, 300_000];
/** What a short outage, or a restart of the daemon there, looks like. */
const MAY_PASS: readonly FailureCause[] = ['disconnected', 'unreachable', 'no_daemon'];

export interface LinkEvents {
  /** Throws a Refusal if the name is taken. */
  claim(hostname: string, link: Link): void;
  /** Once `signal` is aborted the frame must have no effect. */
  take(frame: Frame, pace: Pace, signal: AbortSignal): Promise<void>;
  release(hostname: string): void;
}

/** Starts go one to a turn of the event loop, since each is a fork. */
let starts: Promise<unknown> = Promise.resolve();

export class Link {
  readonly destination: string;
  readonly #events: LinkEvents;
  readonly #pace = new Pace();
  #state: HostStatus['state'] = 'connecting';
  #since = { wall: Date.now(), running: performance.now() };
  #hostname: string | undefined;
  #failure: HostFailure | undefined;
  #failures = 0;
  #loginFailures = 0;
  #briefLinks = 0;
  #refusesOwnLogin = false;
  #run: AbortController | undefined;
  #retry: { readonly timer: NodeJS.Timeout; readonly at: number } | undefined;
  #hold: NodeJS.Timeout | undefined;

  constructor(destination: string, events: LinkEvents) {
    this.destination = destination;
    this.#events = events;
    const fault = destinationFault(destination);
    if (fault) this.#lose(failure(destination, 'bad_destination', `the destination is refused: ${fault}`));
    else void this.#connect();
  }

  status(): Omit<HostStatus, 'sessions'> {
    return {
      destination: this.destination,
      state: this.#state,
      since: wireTime(this.#since.wall),
      hostname: this.#hostname,
      failure: this.#failure,
      retry_at: wireTime(this.#retry?.at),
    };
  }

  /** Cuts a back-off short. */
  retry(): void {
    if (!this.#retry) return;
    if (this.#state === 'down') this.#enter('connecting');
    this.#failure = undefined;
    void this.#connect();
  }

  /** After a sleep the connection is probably dead, and ssh would take most of a minute to find out. */
  wake(): void {
    if (this.#failure?.cause === 'bad_destination') return;
    this.#failures = 1;
    if (this.#state === 'connected') this.#holdRows('this machine has slept');
    void this.#connect();
  }

  stop(): void {
    this.#run?.abort();
    clearTimeout(this.#retry?.timer);
    this.#retry = undefined;
  }

  async #connect(): Promise<void> {
    this.stop();
    const run = new AbortController();
    const { signal } = run;
    this.#run = run;
    starts = starts.then(() => new Promise(setImmediate));
    await starts;
    if (signal.aborted) return;
    const startedAt = performance.now();
    const ending = await this.#stream(signal);
    if (signal.aborted) return;
    run.abort();
    this.#ended(ending, startedAt);
  }

  /**
   * The person's shared connection is the last resort: their login cannot end while the link is on it, and ssh's
   * checks for a silent network do not apply there.
   */
  async #stream(signal: AbortSignal): Promise<HostFailure> {
    const { destination } = this;
    const take = (line: string) => this.#take(line, signal);
    const run = (isShared: boolean) => runSsh({ destination, isShared, pace: this.#pace, signal, take });
    if (this.#refusesOwnLogin && (await hasMaster(destination, signal))) return run(true);
    const ending = await run(false);
    this.#refusesOwnLogin = ending.cause === 'authentication';
    return this.#refusesOwnLogin && (await hasMaster(destination, signal)) ? run(true) : ending;
  }

  async #take(line: string, signal: AbortSignal): Promise<void> {
    const frame = this.#pace.charge(() => parseFrame(line));
    if (!frame) return;
    if (this.#hostname === undefined) this.#events.claim(frame.host, this);
    this.#hostname ??= frame.host;
    if (frame.host !== this.#hostname) {
      throw new Refusal('hostname_changed', `its hostname changed from ${this.#hostname} to ${frame.host}`);
    }
    clearTimeout(this.#hold);
    await this.#events.take(frame, this.#pace, signal);
    if (this.#state === 'connected' || signal.aborted) return;
    this.#failure = undefined;
    this.#loginFailures = 0;
    this.#enter('connected');
    this.#log('connected');
  }

  #ended(ending: HostFailure, startedAt: number): void {
    const isConfirmed = this.#state !== 'reconnecting' || startedAt - this.#since.running >= OUTAGE_MS;
    const mayPass = MAY_PASS.includes(ending.cause);
    if (this.#state === 'connected') {
      if (performance.now() - this.#since.running >= STEADY_MS) this.#briefLinks = 0;
      this.#failures = this.#briefLinks++;
    }
    if (mayPass && this.#state === 'connected') this.#holdRows(ending.message);
    else if (!mayPass || isConfirmed) this.#lose(ending);

    // Only rows that are being held are worth a retry at once.
    if (this.#state === 'down') this.#failures = Math.max(1, this.#failures);
    const [delays, count] =
      ending.cause === 'authentication'
        ? [LOGIN_RETRY_DELAYS_MS, this.#loginFailures++]
        : [RETRY_DELAYS_MS, this.#failures++];
    const delay = delays[Math.min(count, delays.length - 1)] ?? 0;
    this.#retry = { timer: setTimeout(() => void this.#connect(), delay), at: Date.now() + delay };
  }

  #holdRows(why: string): void {
    this.#enter('reconnecting');
    this.#log('reconnecting', why);
    const message = `no new connection within ${HOLD_MS / 1000} s after: ${why}`;
    this.#hold = setTimeout(() => this.#lose(failure(this.destination, 'disconnected', message)), HOLD_MS);
  }

  #lose(why: HostFailure): void {
    clearTimeout(this.#hold);
    if (why.cause !== this.#failure?.cause) this.#log(why.cause, why.message);
    if (this.#hostname !== undefined) this.#events.release(this.#hostname);
    this.#hostname = undefined;
    this.#failure = why;
    if (this.#state !== 'down') this.#enter('down');
  }

  #enter(state: HostStatus['state']): void {
    this.#state = state;
    this.#since = { wall: Date.now(), running: performance.now() };
  }

  #log(category: string, detail?: string): void {
    const place = `destination=${quoted(this.destination)} host=${this.#hostname ?? ''}`;
    log(`remote: ${place} category=${category}${detail ? `: ${detail}` : ''}`);
  }
}
