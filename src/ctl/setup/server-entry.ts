/** The hub's entry among an agent's MCP servers. Pure: text in, text out. */
import { isDeepStrictEqual } from 'node:util';
import { getNodeValue } from 'jsonc-parser';
import { parse, stringify, TomlError } from 'smol-toml';
import type { ServerIntegration } from '../../seams/agents/agent.ts';
import type { Edit, HookProgram } from './hook-settings.ts';
import { append, nodeAt } from './json-edit.ts';
import { parseSettings, removeMember } from './list-entry.ts';

export const HUB_PROGRAM = 'switchboard-hub';
const NAME = 'switchboard';

type Table = Record<string, unknown>;

interface Syntax {
  /** Everything under the key. */
  servers(text: string, key: string): unknown;
  add(text: string, key: string, entry: Table): string;
  /** `keepsKey` leaves the emptied table there. */
  remove(text: string, key: string, keepsKey: boolean): string;
  snippet(settings: Table): string;
}

const json: Syntax = {
  servers(text, key) {
    const servers = nodeAt(parseSettings(text), [key]);
    return servers && getNodeValue(servers);
  },
  add(text, key, entry) {
    const root = parseSettings(text);
    const servers = nodeAt(root, [key]);
    return servers ? append(text, servers, entry, NAME) : append(text, root, { [NAME]: entry }, key);
  },
  remove(text, key, keepsKey) {
    const root = parseSettings(text);
    const isLast = nodeAt(root, [key])?.children?.length === 1 && !keepsKey;
    const member = nodeAt(root, isLast ? [key] : [key, NAME]);
    return member ? removeMember(text, member) : text;
  },
  snippet: (settings) => JSON.stringify(settings, null, 2),
};

function parseToml(text: string): Table {
  try {
    return parse(text.replace(/^\ufeff/, ''), { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    throw error instanceof TomlError ? new Error(`it is not valid TOML (on line ${error.line})`) : error;
  }
}

/** The lines are edited as text, to keep the user's comments. The parser then vouches that nothing else changed. */
function checked(before: string, after: string, key: string, isPresent: boolean): string {
  const split = (text: string) => {
    const { [key]: servers = {}, ...rest } = parseToml(text);
    const { [NAME]: entry, ...others } = servers as Table;
    return { isPresent: entry !== undefined, rest, others };
  };
  try {
    if (isDeepStrictEqual(split(after), { ...split(before), isPresent })) return after;
  } catch {
    // Such as a table added to one that is written inline.
  }
  throw new Error(`its ${key} are not written as [${key}.NAME] tables`);
}

const toml: Syntax = {
  servers: (text, key) => parseToml(text)[key],
  add(text, key, entry) {
    const newline = text.includes('\r\n') ? '\r\n' : '\n';
    const table = toml.snippet({ [key]: { [NAME]: entry } }).replaceAll('\n', newline);
    const added = text ? text.replace(/(\r?\n)?$/, (end) => newline + newline + table + end) : table + newline;
    return checked(text, added, key, true);
  },
  remove(text, key) {
    // Codex adds a table of its own under ours for each tool that is always allowed. Comments at the end are the next table's.
    const header = String.raw`[ \t]*\[${key}\."?${NAME}"?[\].][^\r\n]*`;
    const body = String.raw`(?:(?:\r?\n[ \t]*(?:#[^\r\n]*)?)*\r?\n[ \t]*[^\s#[][^\r\n]*)*`;
    const first = new RegExp(String.raw`^${header}${body}(?:\r?\n)*`);
    const later = new RegExp(String.raw`(?:\r?\n){1,2}${header}${body}`, 'g');
    return checked(text, text.replace(later, '').replace(first, ''), key, false);
  },
  snippet: (settings) => stringify(settings).trimEnd(),
};

const SYNTAXES = { json, toml };

function serversIn(text: string, { syntax, key }: ServerIntegration): Table | undefined {
  const servers = SYNTAXES[syntax].servers(text, key);
  if (servers === undefined) return undefined;
  if (typeof servers !== 'object' || !servers || Array.isArray(servers)) throw new Error(`its "${key}" is not a table`);
  return servers as Table;
}

function isOurs(entry: unknown): entry is Table {
  return JSON.stringify(entry ?? null).includes(HUB_PROGRAM);
}

export function hasNoServers(text: string, integration: ServerIntegration): boolean {
  const servers = serversIn(text, integration);
  return servers !== undefined && Object.keys(servers).length === 0;
}

export function serverSnippet({ syntax, key, entry }: ServerIntegration, program: string): string {
  return SYNTAXES[syntax].snippet({ [key]: { [NAME]: entry(program, ['mcp']) } });
}

/** An entry that is there is the user's to tune. Only a program that has moved is mended. */
export function addServer(text: string, integration: ServerIntegration, program: HookProgram): Edit {
  const { key } = integration;
  const syntax = SYNTAXES[integration.syntax];
  const present = serversIn(text, integration)?.[NAME];
  const changed = (sign: string, text: string) => ({ text, changes: [`${sign} ${key}.${NAME}: ${program.word} mcp`] });
  if (present === undefined) return changed('+', syntax.add(text, key, integration.entry(program.word, ['mcp'])));
  if (!isOurs(present)) throw new Error(`it has another server named ${NAME}`);
  const [named, ...rest] = [present.command].flat();
  if (typeof named !== 'string' || !named.includes(HUB_PROGRAM) || program.works(named)) return { text, changes: [] };
  const command = Array.isArray(present.command) ? [program.word, ...rest] : program.word;
  return changed('~', syntax.add(syntax.remove(text, key, true), key, { ...present, command }));
}

export function removeServer(text: string, integration: ServerIntegration, keep: readonly string[]): Edit {
  const { syntax, key } = integration;
  if (!isOurs(serversIn(text, integration)?.[NAME])) return { text, changes: [] };
  return { text: SYNTAXES[syntax].remove(text, key, keep.includes(key)), changes: [`- ${key}.${NAME}`] };
}
