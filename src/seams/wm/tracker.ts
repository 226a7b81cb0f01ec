import { messageOf } from '../../protocol/errors.ts';
import { log, logFault } from '../../protocol/log.ts';
import type { Stop } from '../process/native.ts';
import type { Environment } from '../process/proc.ts';
import { Desktop } from './desktop.ts';
import { type Candidate, Finder } from './finder.ts';
import { Backoff, coalesced, Deadlines, NoAnswerError } from './pacing.ts';
import { BACKENDS } from './registry.ts';
import type { Window } from './window-manager.ts';

export type { Window };

type TitleListener = (address: string, title: string) => void;

export interface WindowTracker {
  /** The backend in use, or `none` while nothing is connected. */
  name(): string;
  /** From memory. */
  windows(): readonly Window[];
  focused(): string | undefined;
  /** Brings titles up to date. Rejects, keeping the known windows, if the window manager fails to answer in time. */
  refresh(): Promise<void>;
  /** Resolves on the window manager's word that the window has the focus, with `focused` already updated. */
  focus(address: string): Promise<void>;
  /** The environment of a session, terminal or caller, which may name a desktop. Cheap to call often. */
  hint(environment: Environment): void;
  /** Windows, workspaces, focus or the backend changed. Never called for a title. */
  onChange(listener: () => void): Stop;
  /** Titles cost a little for every change, so stop as soon as none is needed. `windows` does not follow them. */
  onRetitle(listener: TitleListener): Stop;
  stop(): void;
}

export const WM_CHOICES: readonly string[] = ['auto', ...BACKENDS.map(({ name }) => name), 'none'];

/** A socket that still refuses after waits this long was left behind by a crash. */
const GIVE_UP_MS = 2000;
/** A connection that ends sooner is a failed attempt, and the next one waits longer. */
const STEADY_MS = 1000;
const SUBJECT = 'window manager';

class Tracker implements WindowTracker {
  readonly #choice: string;
  readonly #finder: Finder;
  readonly #listeners = new Set<() => void>();
  readonly #titleListeners = new Set<TitleListener>();
  readonly #search = coalesced(() => this.#searchOnce());
  readonly #retry = new Backoff(() => this.#startSearch());
  /** By backend and socket: the current desktop, and any X display that is waiting for a window manager. */
  readonly #open = new Map<string, Desktop>();
  readonly #deadlines = new Deadlines();
  #current: Desktop | undefined;
  #searching = Promise.resolve();
  #wasRefused = false;
  #isStopped = false;

  constructor(choice: string, environment: Environment) {
    this.#choice = choice;
    const backends = BACKENDS.filter(({ name }) => choice === 'auto' || choice === name);
    this.#finder = new Finder(backends, choice !== 'auto', environment, () => this.#searchAfresh());
    this.#startSearch();
  }

  name(): string {
    return this.#current?.name ?? 'none';
  }

  windows(): readonly Window[] {
    return this.#current?.windows ?? [];
  }

  focused(): string | undefined {
    return this.#current?.focused;
  }

  async refresh(): Promise<void> {
    await (await this.#desktop())?.refresh();
  }

  async focus(address: string): Promise<void> {
    const desktop = await this.#desktop();
    if (!desktop) throw new Error('no window manager is connected');
    await desktop.focus(address);
  }

  hint(environment: Environment): void {
    if (this.#finder.learn(environment)) this.#searchAfresh();
  }

  onChange(listener: () => void): Stop {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  onRetitle(listener: TitleListener): Stop {
    this.#titleListeners.add(listener);
    return () => void this.#titleListeners.delete(listener);
  }

  stop(): void {
    this.#isStopped = true;
    this.#current = undefined;
    this.#retry.cancel();
    this.#finder.stop();
    this.#closeAllBut(new Set());
  }

  /** A hint that came just before may be about to find one, and a socket that refused may have changed its mind. */
  async #desktop(): Promise<Desktop | undefined> {
    if (this.#current) return this.#current;
    if (this.#wasRefused) this.#startSearch();
    await this.#deadlines.keep(this.#searching, () => new NoAnswerError(`the ${SUBJECT}`));
    return this.#current;
  }

  #searchAfresh(): void {
    this.#retry.cancel();
    this.#retry.reset();
    this.#startSearch();
  }

  #startSearch(): void {
    this.#searching = this.#search();
  }

  /** Settles on the best candidate that works, which is usually the current one. */
  async #searchOnce(): Promise<void> {
    if (this.#isStopped) return;
    const kept = new Set<Desktop>();
    const hung = new Set<string>();
    let best: Desktop | undefined;
    let fault: string | undefined;
    for (const candidate of this.#finder.candidates()) {
      if (hung.has(candidate.socket)) continue;
      try {
        const desktop = await this.#attach(candidate);
        kept.add(desktop);
        if (desktop.isManaged) best = desktop;
      } catch (error) {
        fault ??= `${candidate.backend.name} at ${candidate.socket}: ${messageOf(error)}`;
        if (error instanceof NoAnswerError) hung.add(candidate.socket);
        this.#retry.schedule(hung.size > 0 ? undefined : GIVE_UP_MS);
      }
      if (this.#isStopped) return this.#retry.cancel();
      if (best) break;
    }
    this.#wasRefused = fault !== undefined && hung.size === 0;
    this.#closeAllBut(kept);
    this.#use(best?.isClosed ? undefined : best);
    if (!best) this.#explainAbsence(fault);
  }

  #explainAbsence(fault: string | undefined): void {
    if (fault) logFault(SUBJECT, `cannot use ${fault}`);
    else if (this.#choice !== 'auto' && this.#choice !== 'none') {
      logFault(SUBJECT, `${this.#choice} was asked for but is not running; waiting for it`);
    }
  }

  async #attach(candidate: Candidate): Promise<Desktop> {
    const key = `${candidate.backend.name} ${candidate.socket}`;
    const known = this.#open.get(key);
    if (known && !known.isClosed) return known;
    const desktop: Desktop = new Desktop(candidate, {
      changed: () => this.#changed(desktop),
      wantsTitles: () => this.#titleListeners.size > 0 && desktop === this.#current,
      retitled: (address, title) => {
        for (const listener of this.#titleListeners) listener(address, title);
      },
      lost: (cause) => this.#lost(desktop, cause),
    });
    this.#open.set(key, desktop);
    try {
      await desktop.refresh();
      return desktop;
    } catch (error) {
      desktop.close();
      throw error;
    }
  }

  #closeAllBut(kept: ReadonlySet<Desktop>): void {
    for (const [key, desktop] of this.#open) {
      if (kept.has(desktop)) continue;
      desktop.close();
      this.#open.delete(key);
    }
  }

  #changed(desktop: Desktop): void {
    const isCurrent = desktop === this.#current;
    if (isCurrent) {
      if (desktop.isManaged) this.#announce();
      else this.#use(undefined, 'it has exited');
    }
    if (isCurrent !== desktop.isManaged) this.#startSearch();
  }

  #lost(desktop: Desktop, cause: Error): void {
    if (desktop === this.#current) this.#use(undefined, cause.message);
    if (Date.now() - desktop.openedAt > STEADY_MS) this.#retry.soon();
    else this.#retry.schedule(desktop.isManaged ? undefined : GIVE_UP_MS);
  }

  #use(desktop: Desktop | undefined, cause = 'it is no longer found'): void {
    if (desktop === this.#current) return;
    log(`${SUBJECT}: ${desktop ? `using ${desktop.name}` : `lost ${this.name()}: ${cause}`}`);
    this.#current = desktop;
    this.#announce();
  }

  #announce(): void {
    for (const listener of [...this.#listeners]) {
      try {
        listener();
      } catch (error) {
        log(`internal error: ${error instanceof Error ? error.stack : error}`);
      }
    }
  }
}

/** `choice` is one of `WM_CHOICES`. The first search ends a moment later, and `onChange` tells of what it finds. */
export function trackWindows(choice: string, environment: Environment = process.env): WindowTracker {
  if (!WM_CHOICES.includes(choice)) throw new Error(`unknown window manager ${choice}: use ${WM_CHOICES.join(', ')}`);
  return new Tracker(choice, environment);
}
