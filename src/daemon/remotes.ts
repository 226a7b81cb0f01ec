/** What the rest of the daemon knows of federation, whose code loads only once it is used. */
import type { Identity } from '../core/selector.ts';
import type { Session } from '../core/session.ts';
import type { HostStatus } from '../protocol/hosts.ts';
import type { Question } from '../protocol/requests.ts';
import type { WireSession } from '../protocol/snapshot.ts';
import type { Seat } from '../seams/terminal/terminal.ts';
import type { Placements } from './navigation/placements.ts';
import type { Feed, Publisher } from './publisher.ts';
import type { Store } from './store.ts';

/** A session of another host. Its pid and folder mean nothing on this one. */
export interface RemoteSession {
  /** As much of the model as its row tells, with this machine's placement. */
  readonly session: Session;
  readonly wire: WireSession;
}

/** Where a jump goes. */
export interface Landing {
  readonly seat: Seat;
  arrived(): void;
}

export interface Remotes {
  /** By its full selector. */
  get(key: string): RemoteSession | undefined;
  onChange(listener: (key: string) => void): void;
  /** Throws why it cannot be jumped to. */
  landingOf(target: Identity): Landing;
  hosts(retry?: boolean): HostStatus[];
  hearFromPane(news: Question<'pane-bind' | 'pane-state'>): void;
  close(): void;
}

/** This host, as others see it. */
export interface Exports {
  readonly frames: Feed;
  announce(): void;
}

export interface Surroundings {
  readonly store: Store;
  readonly publisher: Publisher;
  readonly placements: Placements;
}

export interface Federation {
  /** Nothing unless there are destinations. */
  readonly remotes?: Remotes;
  exports(): Promise<Exports>;
}

export async function startFederation(destinations: readonly string[], around: Surroundings): Promise<Federation> {
  const load = () => import('./federation/index.ts');
  let exports: Promise<Exports> | undefined;
  return {
    remotes: destinations.length > 0 ? new (await load()).RemoteHosts(destinations, around) : undefined,
    exports: () => (exports ??= load().then(({ Exporter }) => new Exporter(around))),
  };
}
