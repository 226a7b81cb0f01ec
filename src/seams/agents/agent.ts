/** What an agent's module provides, and what the daemon gives it. */
import type { Evidence } from '../../core/evidence.ts';
import type { Session } from '../../core/session.ts';
import type { Options } from '../../protocol/command-line.ts';
import type { ObserverHealth } from '../../protocol/diagnosis.ts';
import type { Environment } from '../process/proc.ts';
import type { ProcessStat } from '../process/stat.ts';
import type { HeldHook, SessionControl } from './control.ts';
import type { ProgramSignature } from './program-match.ts';

/**
 * - `helper`: never a session.
 * - `standby`: a session only if its observer says so.
 */
export type Role = 'interactive' | 'headless' | 'standby' | 'helper';

export interface AgentProcess {
  readonly pid: number;
  /** The pid as the process sees it, which differs in a sandbox. */
  readonly innerPid: number;
  readonly startTicks: string;
  readonly startedAt: number;
  readonly cwd: string;
  /** The agent's own arguments, without any interpreter or loader. */
  readonly args: readonly string[];
  readonly environment: Environment;
}

export interface SessionHandle {
  current(): Session;
  /** Applies the batch as one step. Does nothing once the process has ended. */
  tell(...batch: Evidence[]): void;
}

export interface Hook {
  readonly event: string;
  /** Unchecked, and absent if the agent sent nothing readable. */
  readonly payload: unknown;
  readonly at: number;
  /** Present if the sender is willing to wait. Call it at most once, before `hook` returns. */
  hold?(): HeldHook;
}

export interface SessionObserver extends SessionControl {
  hook(hook: Hook): void;
  stop(): void;
}

export interface Discovery {
  isFollowed(pid: number): boolean;
  /** The agent's own files name this process, whatever its executable is called. */
  claim(stat: ProcessStat): void;
  expectBirth(): void;
}

export interface AgentAdapter {
  /** Tells the session whatever can be known at once, before it returns. */
  observe(process: AgentProcess, session: SessionHandle): SessionObserver;
  /** Called once the processes that were already running have been found. */
  watchForSessions?(discovery: Discovery): void;
  /** The conversation that a hook names, for when its sender can no longer be traced. */
  conversationOf?(payload: unknown): string | undefined;
  /** A hook that came from one of the agent's helpers, such as a server that many sessions share. */
  helperHook?(hook: Hook, helper: Helper): void;
  /** For `diagnose --observer` and `doctor`. */
  health?(): ObserverHealth;
}

export type Helper = Pick<AgentProcess, 'pid' | 'args' | 'environment'>;

/** The values of the daemon's flags. */
export type Flags = Readonly<Record<string, string | undefined>>;

/** Entries in a JSON settings file, shaped `hooks.EVENT[].hooks[]`. */
export interface HookIntegration {
  readonly kind: 'hooks';
  /** The `switchboard-ctl` command that forwards them. */
  readonly command: string;
  readonly events: readonly string[];
  readonly matchers?: Readonly<Record<string, string>>;
  /** In the agent's own unit. */
  readonly timeout: number;
  /** The event whose hook stays running so that its prompt can be answered, and that hook's timeout. */
  readonly held?: { readonly event: string; readonly timeout: number };
}

/** One file, copied from the package. */
export interface PluginIntegration {
  readonly kind: 'plugin';
  /** Under `integrations/`. */
  readonly source: string;
}

/** One string in a list at the top of a JSON settings file. */
export interface EntryIntegration {
  readonly kind: 'entry';
  readonly key: string;
  readonly value: string;
}

/** The hub's entry in a table of MCP servers, at the top of a settings file. */
export interface ServerIntegration {
  readonly kind: 'server';
  readonly syntax: 'json' | 'toml';
  readonly key: string;
  entry(command: string, args: readonly string[]): Record<string, unknown>;
}

/** What `switchboard-ctl setup` installs. */
export type Integration = (HookIntegration | PluginIntegration | EntryIntegration | ServerIntegration) & {
  /** The file to edit or create, for a user with this environment. */
  path(environment: Environment): string;
  /** What it gives, as in "… adds status". */
  readonly adds: string;
  /** The agent has no status without it. */
  readonly isRequired: boolean;
  /** What the user must still do in the agent. */
  readonly nextStep?: string;
};

/** How a call shows that it comes from this agent. */
export interface ConversationMarks {
  /** In the environment of the commands that it runs. Its value may be the conversation's id. */
  readonly variable: string;
  /** Holds the conversation's id in the `_meta` of its MCP requests. */
  readonly metaKey?: string;
  /** One of its processes runs the tools of many sessions, so only the marks tell them apart. */
  readonly sharesProcess?: boolean;
}

/** What can be done with a live session: `true`, or under what condition. Whatever is left out cannot. */
export type Abilities = Readonly<Partial<Record<'status' | 'read' | 'send' | 'answer', true | string>>>;

export const AFTER_SETUP = 'after `switchboard-ctl setup`';

export interface Agent extends ProgramSignature {
  readonly name: string;
  readonly title: string;
  /** Executables, or folders of them, where its installers put it. Relative to the home folder. */
  readonly installPaths?: readonly string[];
  roleOf(args: readonly string[], environment: Environment): Role;
  readonly marks?: ConversationMarks;
  readonly abilities?: Abilities;
  /** Flags that it adds to the daemon. */
  readonly options?: Options;
  readonly integration?: Integration;
  /** Further files that the integration needs. */
  readonly companions?: readonly Integration[];
  /** What `setup --mcp` installs. */
  readonly mcp?: Integration;
  /** The text of a reply, if this line of its transcript is one. */
  replyIn?(entry: Readonly<Record<string, unknown>>): string | undefined;
  /** Without one, its sessions are listed with no status. */
  createAdapter?(flags: Flags): AgentAdapter;
}
