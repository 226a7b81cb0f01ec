import { log } from '../../protocol/log.ts';
import { currentUid } from '../../protocol/paths.ts';
import { readCredentials, readEnvironment } from '../../seams/process/proc.ts';
import type { ProcessStat } from '../../seams/process/stat.ts';
import { terminalsFor } from '../../seams/terminal/registry.ts';
import type { Occupant } from '../../seams/terminal/terminal.ts';
import { trackWindows } from '../../seams/wm/tracker.ts';
import type { Publisher } from '../publisher.ts';
import type { Store } from '../store.ts';
import { Navigator, type NavigatorOptions } from './navigator.ts';
import { Placements } from './placements.ts';

export interface NavigationOptions {
  readonly store: Store;
  readonly publisher: Publisher;
  readonly scope: string;
  /** The values of `-wm` and `-terminal`. */
  readonly wm: string;
  readonly terminal: string;
  readonly remoteLanding: NavigatorOptions['remoteLanding'];
  found(occupant: Occupant): void;
}

export interface Navigation {
  readonly navigator: Navigator;
  readonly placements: Placements;
  /** For every process that discovery looks at: some terminals know of agents that it does not. */
  examined(stat: ProcessStat): void;
}

export function startNavigation(options: NavigationOptions): Navigation {
  const { store, publisher, scope, wm, terminal, remoteLanding, found } = options;
  const tracker = trackWindows(wm);
  const terminals = terminalsFor(terminal);
  const placements = new Placements({
    store,
    tracker,
    terminals,
    found,
    publish(capabilities) {
      if (publisher.setCapabilities(capabilities))
        log(`stack: wm=${capabilities.wm} terminal=${capabilities.terminal}`);
    },
  });
  const finders = new Set(terminals.flatMap(({ findsAgents, programs }) => (findsAgents ? programs : [])));
  const isOurs = (pid: number) =>
    readCredentials(pid)?.uid === currentUid() && (readEnvironment(pid)?.SWITCHBOARD_SCOPE ?? '') === scope;
  return {
    navigator: new Navigator({ store, publisher, placements, tracker, remoteLanding }),
    placements,
    examined(stat) {
      if (finders.has(stat.comm) && isOurs(stat.pid)) placements.locator.consider(stat);
    },
  };
}
