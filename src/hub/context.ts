import type { ChangeTopic } from '../protocol/cards.ts';
import type { Config } from '../protocol/config.ts';
import type { DaemonLink } from './daemon-link.ts';
import type { Port } from './http/port.ts';
import type { McpParts } from './mcp/parts.ts';
import type { Registry } from './registry.ts';
import type { Signal } from './signal.ts';
import type { Store } from './store.ts';
import type { Tokens } from './tokens.ts';

/** What every part of the hub is given. */
export interface HubContext {
  readonly store: Store;
  readonly registry: Registry;
  readonly daemon: DaemonLink;
  readonly config: Config;
  readonly tokens: Tokens;
  readonly port: Port;
  readonly mcp: McpParts;
  /** The hub's own folder, beside its database. */
  readonly folder: string;
  /** Names what a page or list that is showing it must read again. */
  readonly stale: Signal<ChangeTopic>;
  /** Aborts just before the hub exits. */
  readonly stopping: AbortSignal;
}
