import type { ObserverHealth } from '../../../protocol/diagnosis.ts';
import { isSameFile } from '../../process/files.ts';
import { readCwd } from '../../process/proc.ts';
import type { AgentAdapter, AgentProcess, Helper, Hook, SessionHandle, SessionObserver } from '../agent.ts';
import { codexHome, isSharedServer } from './command-line.ts';
import { controlOf } from './control.ts';
import { Home, type Settings } from './home.ts';
import { parseHook } from './hooks.ts';
import type { LinkState } from './server-link.ts';
import { Tui } from './tui.ts';

const WORST_FIRST: readonly LinkState[] = ['retrying', 'connecting', 'connected', 'waiting'];

export class CodexAdapter implements AgentAdapter {
  readonly #settings: Settings;
  readonly #homes = new Map<string, Home>();

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  observe(process: AgentProcess, session: SessionHandle): SessionObserver {
    const tui = new Tui(process, session);
    const [path, home] = this.#homeAt(tui.home) ?? [tui.home, new Home(tui.home, this.#settings)];
    this.#homes.set(path, home);
    const observer = home.add(tui);
    return {
      ...controlOf(home, observer),
      hook: (hook) => observer.ownHook(parseHook(hook)),
      stop: () => {
        home.remove(observer);
        if (home.observers.size === 0) this.#homes.delete(path);
      },
    };
  }

  /** The hooks of `codex exec` and of private servers are for threads that no TUI shows. */
  helperHook(hook: Hook, { pid, args, environment }: Helper): void {
    if (isSharedServer(args))
      this.#homeAt(codexHome(environment, readCwd(pid) ?? '/'))?.[1].sharedHook(parseHook(hook));
  }

  health(): ObserverHealth {
    const homes = [...this.#homes.values()];
    const tuis = homes.flatMap(({ observers }) => [...observers].map(({ tui }) => tui));
    const listed = tuis.filter(({ session }) => session.current().listed);
    const count = (test: (tui: Tui) => boolean) => listed.filter(test).length;
    return {
      mode: this.#settings.usesServer ? 'auto' : 'off',
      connection: WORST_FIRST.find((state) => homes.some(({ link }) => link?.state === state)) ?? 'none',
      sessions: listed.length,
      joined: count((tui) => tui.isLinked),
      embedded: count((tui) => tui.isEmbedded),
      unbound: count((tui) => !tui.session.current().conversation),
    };
  }

  #homeAt(path: string): [string, Home] | undefined {
    return [...this.#homes].find(([known]) => known === path || isSameFile(known, path));
  }
}
