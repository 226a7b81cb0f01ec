/** What setup would do to one agent's file. Making a plan changes nothing. */
import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { DIST } from '../../protocol/installation.ts';
import type {
  Agent,
  EntryIntegration,
  HookIntegration,
  Integration,
  PluginIntegration,
  ServerIntegration,
} from '../../seams/agents/agent.ts';
import { installLocations } from '../../seams/agents/install-locations.ts';
import { attempt } from '../../seams/process/files.ts';
import { addHooks, type Edit, emptyContainers, hookSnippet, removeHooks } from './hook-settings.ts';
import { hookProgram, hubProgram } from './installation.ts';
import { addEntry, isListEmpty, removeEntry } from './list-entry.ts';
import { type Receipt, receiptFor, saveReceipt } from './receipts.ts';
import { addServer, HUB_PROGRAM, hasNoServers, removeServer, serverSnippet } from './server-entry.ts';
import { checkWritable, readUserFile, writeUserFile } from './user-file.ts';

export interface Plan {
  readonly agent: Agent;
  readonly integration: Integration;
  readonly path: string;
  readonly changes: readonly string[];
  /** Why the file must be left alone. */
  readonly obstacle?: string;
  /** What the user can do instead. */
  readonly byHand: string;
  apply(): void;
}

interface Rewrite {
  /** Nothing for no file. */
  readonly text: string | undefined;
  readonly changes: readonly string[];
  readonly receipt?: Receipt;
}

const EMPTY_SETTINGS = '{}\n';
const PLUGIN_MARK = 'Installed by switchboard-ctl setup';

export function isInstalled(agent: Agent): boolean {
  const folder = agent.integration && dirname(agent.integration.path(process.env));
  return [...installLocations(agent), folder ?? ''].some((path) => existsSync(path));
}

export function integrationsOf({ integration, companions = [] }: Agent): Integration[] {
  return integration ? [integration, ...companions] : [];
}

function startingPoint(current: string | undefined, empty = EMPTY_SETTINGS): { was: Receipt['was']; base: string } {
  if (current?.trim()) return { was: 'json', base: current };
  return { was: current === undefined ? 'missing' : 'blank', base: empty };
}

/** Gemini CLI's servers share a file with its hooks, and either may be removed first. */
function receiptKey(path: string, { kind }: Pick<Integration, 'kind'>): string {
  return kind === 'server' ? `${path}#mcp` : path;
}

function restored(
  path: string,
  integration: Pick<Integration, 'kind'>,
  takeOut: (keep: readonly string[]) => Edit,
): Rewrite {
  const { was = 'json', empty_containers: keep = [] } = receiptFor(receiptKey(path, integration)) ?? {};
  const { text, changes } = takeOut(keep);
  if (![EMPTY_SETTINGS, ''].includes(text) || was === 'json') return { text, changes };
  // A link to it is the user's doing.
  return { text: was === 'blank' ? '' : lstatSync(path).isSymbolicLink() ? text : undefined, changes };
}

function withHooks(path: string, current: string | undefined, integration: HookIntegration): Rewrite {
  const { was, base } = startingPoint(current);
  const isRepeat = removeHooks(base, integration, []).changes.length > 0;
  const receipt = isRepeat ? receiptFor(path) : ({ was, empty_containers: emptyContainers(base) } as const);
  return { ...addHooks(base, integration, hookProgram()), receipt };
}

function withoutHooks(path: string, current: string | undefined, integration: HookIntegration): Rewrite {
  if (!current?.includes('switchboard-ctl')) return { text: current, changes: [] };
  return restored(path, integration, (keep) => removeHooks(current, integration, keep));
}

function withEntry(current: string | undefined, integration: EntryIntegration): Rewrite {
  const { was, base } = startingPoint(current);
  const receipt = { was, empty_containers: isListEmpty(base, integration) ? [integration.key] : [] };
  return { ...addEntry(base, integration), receipt };
}

function withoutEntry(path: string, current: string | undefined, integration: EntryIntegration): Rewrite {
  if (!current?.includes(integration.value)) return { text: current, changes: [] };
  return restored(path, integration, (keep) => removeEntry(current, integration, keep));
}

function withServer(path: string, current: string | undefined, integration: ServerIntegration): Rewrite {
  const { was, base } = startingPoint(current, integration.syntax === 'json' ? EMPTY_SETTINGS : '');
  const fresh = { was, empty_containers: hasNoServers(base, integration) ? [integration.key] : [] };
  const receipt = base.includes(HUB_PROGRAM) ? receiptFor(receiptKey(path, integration)) : fresh;
  return { ...addServer(base, integration, hubProgram()), receipt };
}

function withoutServer(path: string, current: string | undefined, integration: ServerIntegration): Rewrite {
  if (!current?.includes(HUB_PROGRAM)) return { text: current, changes: [] };
  return restored(path, integration, (keep) => removeServer(current, integration, keep));
}

function pluginSource({ source }: PluginIntegration): string {
  return join(DIST, 'integrations', source);
}

function pluginRewrite(current: string | undefined, integration: PluginIntegration, isRemoval: boolean): Rewrite {
  const isOurs = current?.split('\n', 1)[0]?.includes(PLUGIN_MARK);
  if (isRemoval) return { text: undefined, changes: isOurs ? ['- the plugin'] : [] };
  if (current !== undefined && !isOurs) throw new Error('it is a file that setup did not write');
  const text = readFileSync(pluginSource(integration), 'utf8');
  return { text, changes: text === current ? [] : [current === undefined ? '+ the plugin' : '~ the plugin, updated'] };
}

function rewrite(path: string, current: string | undefined, integration: Integration, isRemoval: boolean): Rewrite {
  switch (integration.kind) {
    case 'plugin':
      return pluginRewrite(current, integration, isRemoval);
    case 'hooks':
      return (isRemoval ? withoutHooks : withHooks)(path, current, integration);
    case 'entry':
      return isRemoval ? withoutEntry(path, current, integration) : withEntry(current, integration);
    case 'server':
      return (isRemoval ? withoutServer : withServer)(path, current, integration);
  }
}

function byHand(integration: Integration, isRemoval: boolean): string {
  if (integration.kind === 'entry')
    return `${isRemoval ? 'Remove' : 'Add'} "${integration.value}" in its "${integration.key}" list by hand.`;
  if (integration.kind === 'plugin')
    return isRemoval ? 'Delete it by hand.' : `Copy ${pluginSource(integration)} there by hand.`;
  const isServer = integration.kind === 'server';
  if (isRemoval) return `Remove the ${isServer ? 'switchboard server' : 'switchboard-ctl entries'} by hand.`;
  const snippet = isServer
    ? serverSnippet(integration, hubProgram().word)
    : hookSnippet(integration, hookProgram().word);
  return `Merge this into it by hand:\n${snippet}`;
}

export function planFor(agent: Agent, integration: Integration, isRemoval = false): Plan {
  const path = integration.path(process.env);
  const plan = { agent, integration, path, changes: [], byHand: byHand(integration, isRemoval), apply() {} };
  try {
    const current = readUserFile(path);
    const { changes } = rewrite(path, current, integration, isRemoval);
    if (changes.length === 0) return plan;
    checkWritable(path);
    return {
      ...plan,
      changes,
      apply() {
        // A running Claude Code rewrites the file that holds its servers every few seconds.
        const latest = integration.kind === 'server' ? readUserFile(path) : current;
        const { text, receipt } = rewrite(path, latest, integration, isRemoval);
        writeUserFile(path, latest, text);
        // Without its receipt, removal still works, and may only leave an empty file.
        attempt(() => saveReceipt(receiptKey(path, integration), receipt));
      },
    };
  } catch (error) {
    return { ...plan, obstacle: messageOf(error) };
  }
}
