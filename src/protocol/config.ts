/** The one reader of config.json. A fault costs only the section or entry that it is in, and is named in `problems`. */
import { readFileSync } from 'node:fs';
import type { Node, ParseError } from 'jsonc-parser';
import * as v from 'valibot';
import { type BoardSettings, boardSchema, DEFAULT_BOARD } from './board-settings.ts';
import { codeOf, messageOf } from './errors.ts';
import { DEFAULT_HTTP, type HttpSettings, httpSchema } from './http-settings.ts';
import {
  DEFAULT_EVENTS,
  DEFAULT_MESSAGES,
  type EventSettings,
  eventsSchema,
  keepingAll,
  type MessageSettings,
  messagesSchema,
} from './message-settings.ts';
import {
  CAUTIOUS_NOTIFICATIONS,
  DEFAULT_NOTIFICATIONS,
  type NotificationSettings,
  notificationsSchema,
} from './notification-settings.ts';
import { defaultConfigPath } from './paths.ts';
import { type ProviderSettings, providerSchema } from './provider-settings.ts';
import { sessionSchema } from './snapshot.ts';
import { DEFAULT_WORKERS, NO_WORKERS, type WorkerSettings, workersSchema } from './worker-settings.ts';

/** Taking one of these for an agent would also cut every hook off from the session above it. */
const SHELL_OR_INTERPRETER = /^((ba|da|z|k|fi)?sh|env|node(js)?|bun|deno|python[\d.]*)$/;

function listOf(pattern: RegExp, what: string) {
  const item = v.pipe(v.string(`must be ${what}`), v.regex(pattern, `must be ${what}`));
  return v.optional(v.array(item, 'must be a list, in square brackets'), []);
}

const agentEntry = v.pipe(
  v.strictObject({
    commands: v.pipe(
      listOf(/^[^\s/]+$/, 'a command name, with no folder or arguments'),
      v.checkItems((name) => !SHELL_OR_INTERPRETER.test(name), 'runs other programs too: put the script under "paths"'),
    ),
    paths: listOf(/^[^~].*[^*/]$/, 'the end of a path, like "my-agent/cli.js"'),
    headless: listOf(/^\S+$/, 'one subcommand or flag'),
    ignore: listOf(/^\S+$/, 'one subcommand or flag'),
    ignore_env: listOf(/^\w+$/, 'the name of an environment variable'),
  }),
  v.check(({ commands, paths }) => commands.length + paths.length > 0, 'needs "commands" or "paths"'),
);

export type AgentEntry = v.InferInput<typeof agentEntry>;

export interface Config {
  /** `false` turns a built-in entry off. */
  readonly agents: ReadonlyMap<string, AgentEntry | false>;
  readonly notifications: NotificationSettings;
  readonly http: HttpSettings;
  readonly providers: ReadonlyMap<string, ProviderSettings>;
  readonly workers: WorkerSettings;
  readonly messages: MessageSettings;
  readonly events: EventSettings;
  /** SSH destinations. */
  readonly remotes: readonly string[];
  readonly board: BoardSettings;
}

export interface ConfigReading {
  readonly path: string;
  readonly config: Config;
  /** Each names its place in the file, like `line 3: agents.goose.commands must be …`. */
  readonly problems: string[];
}

type Parser = typeof import('jsonc-parser');

/** A parsed file, and what is wrong with it. */
class Document {
  readonly problems: string[] = [];
  readonly #text: string;
  readonly #parser: Parser;

  constructor(text: string, parser: Parser) {
    this.#text = text;
    this.#parser = parser;
  }

  /** Nothing for an empty file, or one whose structure would be a guess. */
  root(): Node | undefined {
    const errors: ParseError[] = [];
    const root = this.#parser.parseTree(this.#text, errors, { allowTrailingComma: true, allowEmptyContent: true });
    const [error] = errors;
    if (!error) return root;
    const fault = this.#parser.printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    this.#complainAt(error.offset, `not valid JSON (${fault.toLowerCase()}), so the whole file is ignored`);
    return undefined;
  }

  complain(node: Node, fault: string): undefined {
    this.#complainAt(node.offset, `${this.#parser.getNodePath(node).join('.') || 'the file'} ${fault}`);
  }

  /** An object's values by key. */
  members(node: Node | undefined, known?: readonly string[]): Map<string, Node> {
    const members = new Map<string, Node>();
    if (node && node.type !== 'object') this.complain(node, 'must be an object, in braces');
    for (const { children: [key, value] = [] } of (node?.type === 'object' && node.children) || []) {
      if (!key || !value) continue;
      if (members.has(key.value)) this.complain(value, 'is given twice; the last one counts');
      if (known && !known.includes(key.value)) this.complain(value, `is not a setting (known: ${known.join(', ')})`);
      members.set(key.value, value);
    }
    return members;
  }

  /** Nothing if any part of the object is wrong. */
  object<Schema extends v.GenericSchema & { entries: object }>(node: Node, schema: Schema) {
    this.members(node, Object.keys(schema.entries));
    if (node.type !== 'object') return undefined;
    const result = v.safeParse(schema, this.#parser.getNodeValue(node));
    for (const { type, path = [], message } of result.issues ?? []) {
      const place = this.#parser.findNodeAtLocation(
        node,
        path.map(({ key }) => key as string | number),
      );
      if (type !== 'strict_object') this.complain(place ?? node, message);
    }
    return result.success ? result.output : undefined;
  }

  #complainAt(offset: number, message: string): void {
    this.problems.push(`line ${this.#text.slice(0, offset).split(/\r\n?|\n/).length}: ${message}`);
  }
}

function hasGoodName(name: string, node: Node, document: Document): true | undefined {
  if (!/^[a-z][a-z0-9_-]{0,31}$/.test(name)) {
    return document.complain(node, 'needs a name of up to 32 lower-case letters, digits, - or _');
  }
  // A session's block is keyed by its agent's name, and so is a token's grant.
  if (Object.hasOwn(sessionSchema.entries, name)) {
    return document.complain(node, 'needs another name: this one is a built-in agent or a field of state.json');
  }
  return true;
}

function readEntries<Entry>(section: Node | undefined, document: Document, read: (node: Node) => Entry | undefined) {
  const entries = new Map<string, Entry>();
  for (const [name, node] of document.members(section)) {
    const entry = hasGoodName(name, node, document) && read(node);
    if (entry !== undefined) entries.set(name, entry);
  }
  return entries;
}

function readAgents(section: Node | undefined, document: Document): Config['agents'] {
  return readEntries(section, document, (node) => (node.value === false ? false : document.object(node, agentEntry)));
}

function readNotifications(section: Node | undefined, document: Document): NotificationSettings {
  if (section) return document.object(section, notificationsSchema) ?? CAUTIOUS_NOTIFICATIONS;
  return document.problems.length > 0 ? CAUTIOUS_NOTIFICATIONS : DEFAULT_NOTIFICATIONS;
}

function readWorkers(section: Node | undefined, document: Document, isFileIgnored: boolean): WorkerSettings {
  if (section) return document.object(section, workersSchema) ?? NO_WORKERS;
  return isFileIgnored ? NO_WORKERS : DEFAULT_WORKERS;
}

const DEFAULTS: Config = {
  agents: new Map(),
  notifications: DEFAULT_NOTIFICATIONS,
  http: DEFAULT_HTTP,
  messages: DEFAULT_MESSAGES,
  events: DEFAULT_EVENTS,
  board: DEFAULT_BOARD,
  providers: new Map(),
  workers: DEFAULT_WORKERS,
  remotes: [],
};

function readRemotes(section: Node | undefined, document: Document): string[] {
  if (section && section.type !== 'array')
    return document.complain(section, 'must be a list, in square brackets') ?? [];
  return (section?.children ?? []).flatMap((node) =>
    node.type === 'string' ? node.value : (document.complain(node, 'must be an SSH destination, in quotes') ?? []),
  );
}

export async function readConfig(path = defaultConfigPath()): Promise<ConfigReading> {
  let text: string;
  try {
    text = new TextDecoder().decode(readFileSync(path));
  } catch (error) {
    return {
      path,
      config: DEFAULTS,
      problems: codeOf(error) === 'ENOENT' ? [] : [`cannot be read: ${messageOf(error)}`],
    };
  }
  return parseConfig(text, path);
}

export async function parseConfig(text: string, path = defaultConfigPath()): Promise<ConfigReading> {
  const document = new Document(text, await import('jsonc-parser'));
  const sections = document.members(document.root(), Object.keys(DEFAULTS));
  const isFileIgnored = sections.size === 0 && document.problems.length > 0;
  const section = <Schema extends v.GenericSchema & { entries: object }>(name: string, schema: Schema) => {
    const node = sections.get(name);
    return node && document.object(node, schema);
  };
  const isFaulty = (name: string) => isFileIgnored || sections.has(name);
  const config: Config = {
    notifications: readNotifications(sections.get('notifications'), document),
    agents: readAgents(sections.get('agents'), document),
    http: section('http', httpSchema) ?? DEFAULT_HTTP,
    messages: section('messages', messagesSchema) ?? keepingAll(DEFAULT_MESSAGES, isFaulty('messages')),
    events: section('events', eventsSchema) ?? keepingAll(DEFAULT_EVENTS, isFaulty('events')),
    board: section('board', boardSchema) ?? DEFAULT_BOARD,
    providers: readEntries(sections.get('providers'), document, (node) => document.object(node, providerSchema)),
    workers: readWorkers(sections.get('workers'), document, isFileIgnored),
    remotes: readRemotes(sections.get('remotes'), document),
  };
  return { path, config, problems: document.problems };
}
