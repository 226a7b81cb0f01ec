/** The TUIs that share one CODEX_HOME, and so one server. Decides which of them each thread belongs to. */
import { join } from 'node:path';
import { isSameFile } from '../../process/files.ts';
import { ANY_CHANGE, APPEARED, VANISHED, watchFile, watchFolder } from '../../process/folder-watch.ts';
import { IN } from '../../process/inotify.ts';
import type { Stop } from '../../process/native.ts';
import { countFault } from '../diagnostics.ts';
import { workingFolder } from './command-line.ts';
import type { CodexHook } from './hooks.ts';
import { LOCKS, listeningPorts, SERVER_RECORD } from './host.ts';
import { CodexObserver } from './observer.ts';
import type { ServedThread } from './server-client.ts';
import { ServerLink } from './server-link.ts';
import { creationTime, descendantsOf, isWait } from './threads.ts';
import type { Tui } from './tui.ts';

/** A file's event comes before its descriptor shows in /proc, and before anything is written to it. */
const LOOKS_MS = [2, 40, 300];
/** A thread that is resumed is unloaded for a moment first. */
const RELOAD_WAIT_MS = 1000;
const MAX_STRAYS = 256;

export interface Settings {
  readonly usesServer: boolean;
  readonly namingModel: string | undefined;
}

function urgency({ state }: ServedThread): number {
  return state === 'idle' || state === 'failed' ? 0 : state === 'working' ? 1 : 2;
}

/** A TUI's earlier threads stay loaded for a minute. A wait in any of them must show. */
function byPrecedence(a: ServedThread, b: ServedThread): number {
  return urgency(b) - urgency(a) || byRecency(a, b);
}

function byRecency(a: ServedThread, b: ServedThread): number {
  return b.enteredAt - a.enteredAt || (a.id < b.id ? 1 : -1);
}

export class Home {
  readonly observers = new Set<CodexObserver>();
  readonly link: ServerLink | undefined;
  readonly #settings: Settings;
  readonly #stops: Stop[];
  readonly #ports = new Map<CodexObserver, number[]>();
  readonly #unloaded = new Map<CodexObserver, NodeJS.Timeout>();
  /** Threads whose hooks have been another TUI's, or could have been. */
  readonly #strays = new Set<string>();
  #seenPorts = new Set<number | undefined>();
  #looks: NodeJS.Timeout[] = [];

  constructor(path: string, settings: Settings) {
    this.#settings = settings;
    const tuis = () => this.#clients().map(({ tui }) => tui.process.pid);
    this.link = settings.usesServer ? new ServerLink(path, tuis, () => this.#distribute()) : undefined;
    this.#stops = [
      // A lock that a crash left behind is opened again, not made.
      watchFolder(join(path, LOCKS), APPEARED | VANISHED | IN.OPEN, () => this.#lookSoon()),
      watchFile(join(path, SERVER_RECORD), ANY_CHANGE, () => this.#lookSoon()),
    ];
  }

  add(tui: Tui): CodexObserver {
    const observer = new CodexObserver(tui, this.#settings.namingModel, () => this.#lookSoon());
    this.observers.add(observer);
    this.#seenPorts.clear();
    this.#distribute();
    this.link?.connectIfReady();
    // Its threads may be too new to tell apart yet.
    this.#lookSoon();
    return observer;
  }

  remove(observer: CodexObserver): void {
    this.#markStray(observer.tui.session.current().conversation?.id ?? observer.claimedThread);
    observer.stop();
    clearTimeout(this.#unloaded.get(observer));
    for (const group of [this.observers, this.#ports, this.#unloaded]) group.delete(observer);
    this.#watchWaits();
    if (this.observers.size > 0) return;
    this.link?.stop();
    for (const stop of this.#stops) stop();
    this.#looks.forEach(clearTimeout);
  }

  /** A hook that the shared server ran. Its ancestry and environment are the first TUI's, whoever it is for. */
  sharedHook(hook: CodexHook): void {
    const id = hook.session_id;
    const clients = this.#clients();
    const owners = clients.filter((observer) => observer.includes(id));
    const targets = owners.length > 0 ? owners : this.#ownerByFolder(hook, clients);
    for (const observer of targets) observer.hook(hook);
    if (targets.length === 0) countFault('codex', 'hook_unbound');
    else if (owners.length === 0) this.#distribute();
  }

  /** Its row may show another, which it has left at work. */
  threadOnScreen(observer: CodexObserver): ServedThread | undefined {
    const roots = this.link?.threads()?.filter(({ parentId }) => !parentId) ?? [];
    return this.#rootOf(observer, roots.sort(byRecency));
  }

  #watchWaits(): void {
    const linked = this.#clients().filter(({ tui }) => tui.isLinked);
    const waiting = this.link
      ?.threads()
      ?.filter(({ id, state }) => isWait(state) && linked.some((observer) => observer.includes(id)));
    this.link?.client?.requests.watchOnly(waiting?.map(({ id }) => id) ?? []);
  }

  #clients(): CodexObserver[] {
    return [...this.observers].filter(({ tui }) => !tui.isEmbedded);
  }

  #ownerByFolder({ session_id: id, cwd, event, source }: CodexHook, clients: CodexObserver[]): CodexObserver[] {
    if (!id || !cwd || this.link?.threads()?.some((thread) => thread.id === id && thread.port)) return [];
    const present = clients.filter(({ tui: { process, session } }) => {
      const folder = workingFolder(process.args, process.cwd);
      return session.current().listed && (folder === cwd || isSameFile(folder, cwd));
    });
    const [only] = present;
    const isStart = event === 'SessionStart' && source !== 'compact';
    if (only && present.length === 1) {
      // A turn outlives its TUI, so a thread that is not just starting may be a dead neighbour's.
      const { process, session } = only.tui;
      const isFirst = !session.current().conversation && (creationTime(id) ?? process.startedAt) >= process.startedAt;
      return isStart || only.claimedThread === id || (isFirst && !this.#strays.has(id)) ? [only] : [];
    }
    this.#markStray(id);
    if (isStart) for (const observer of present) observer.doubtIdle();
    return [];
  }

  #markStray(id: string | undefined): void {
    if (id) this.#strays.add(id);
    for (const oldest of this.#strays) if (this.#strays.size > MAX_STRAYS) this.#strays.delete(oldest);
  }

  #lookSoon(): void {
    // The first look is kept, so that a stream of events cannot put it off.
    this.#looks.slice(1).forEach(clearTimeout);
    this.#looks = LOOKS_MS.map((delay) => setTimeout(() => this.#look(), delay));
  }

  #look(): void {
    for (const observer of this.observers) observer.readOwnThreads();
    this.link?.connectIfReady();
  }

  #distribute(): void {
    const threads = this.link?.threads();
    const roots = threads?.filter(({ parentId }) => !parentId).sort(byPrecedence) ?? [];
    const hasNewPort = roots.some(({ port }) => !this.#seenPorts.has(port));
    this.#seenPorts = new Set(roots.map(({ port }) => port));
    for (const observer of this.#clients()) {
      if (hasNewPort && !this.#ports.get(observer)?.some((port) => this.#seenPorts.has(port)))
        this.#ports.set(observer, listeningPorts(observer.tui.process.pid));
      const root = this.#rootOf(observer, roots);
      if (root || !threads) {
        clearTimeout(this.#unloaded.get(observer));
        this.#unloaded.delete(observer);
      }
      if (root) observer.serverSays(root, descendantsOf(root.id, threads ?? []));
      else if (!threads) observer.serverLost();
      else if (observer.tui.isLinked && !this.#unloaded.has(observer))
        this.#unloaded.set(
          observer,
          setTimeout(() => observer.serverLost(), RELOAD_WAIT_MS),
        );
    }
    this.#watchWaits();
  }

  #rootOf(observer: CodexObserver, roots: readonly ServedThread[]): ServedThread | undefined {
    const ports = this.#ports.get(observer) ?? [];
    const joined = roots.find(({ port }) => port && ports.includes(port));
    if (joined) {
      observer.claimedThread = undefined;
      return joined;
    }
    // A thread that is running, or open elsewhere, keeps its old port when it is resumed.
    return roots.find(({ id }) => id === observer.claimedThread);
  }
}
