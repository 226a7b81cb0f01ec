/** Our entries among the hooks of an agent's settings file. Pure: text in, text out. */
import type { Node } from 'jsonc-parser';
import type { HookIntegration } from '../../seams/agents/agent.ts';
import { append, nodeAt, parseDocument, remove, replaceValue } from './json-edit.ts';

export interface Edit {
  readonly text: string;
  /** One line per change, for the user to read. */
  readonly changes: readonly string[];
}

export interface HookProgram {
  /** How a hook names switchboard-ctl, ready for a shell. */
  readonly word: string;
  /** Whether a name that is already in the file still runs. */
  works(word: string): boolean;
}

const PROGRAM = String.raw`'(?:[^']|'\\'')*switchboard-ctl'|"[^"]*switchboard-ctl"|[^\s'";&|]*switchboard-ctl`;

const HOLD = ' --hold';

interface Handler {
  readonly node: Node;
  readonly event: string;
  readonly index: [group: number, handler: number];
  readonly commandNode: Node;
  /** The program, if the command is ours and nothing else. A user's own pipeline around it is theirs. */
  readonly soleProgram: string | undefined;
}

function handlersOf(root: Node, { command }: HookIntegration, event: string): Handler[] {
  const mentions = new RegExp(String.raw`switchboard-ctl\b.*\s${command}\s`);
  const isSole = new RegExp(String.raw`^(${PROGRAM}) ${command} \w+(?:${HOLD})?$`);
  return (nodeAt(root, ['hooks', event])?.children ?? []).flatMap((group, groupIndex) =>
    (nodeAt(group, ['hooks'])?.children ?? []).flatMap((handler, handlerIndex): Handler[] => {
      const commandNode = nodeAt(handler, ['command']);
      const args = nodeAt(handler, ['args'])?.children?.map((arg) => arg.value) ?? [];
      if (commandNode?.type !== 'string' || !mentions.test([commandNode.value, ...args].join(' '))) return [];
      return [
        {
          node: handler,
          event,
          index: [groupIndex, handlerIndex],
          commandNode,
          soleProgram: isSole.exec(commandNode.value)?.[1],
        },
      ];
    }),
  );
}

function handlerFor({ command, timeout, held }: HookIntegration, event: string, program: string) {
  const line = `${program} ${command} ${event}`;
  return held?.event === event
    ? { type: 'command', command: line + HOLD, timeout: held.timeout }
    : { type: 'command', command: line, timeout };
}

function groupFor(integration: HookIntegration, event: string, program: string): object {
  return { matcher: integration.matchers?.[event], hooks: [handlerFor(integration, event, program)] };
}

/** What to add by hand. */
export function hookSnippet(integration: HookIntegration, program: string): string {
  const lines = integration.events.map(
    (event) => `    "${event}": [${JSON.stringify(groupFor(integration, event, program))}]`,
  );
  return `{\n  "hooks": {\n${lines.join(',\n')}\n  }\n}`;
}

function addGroup(text: string, event: string, group: object): string {
  const root = parseDocument(text);
  const hooks = nodeAt(root, ['hooks']);
  if (!hooks) return append(text, root, { [event]: [group] }, 'hooks');
  if (hooks.type !== 'object') throw new Error('its "hooks" is not an object');
  const groups = nodeAt(hooks, [event]);
  if (!groups) return append(text, hooks, [group], event);
  if (groups.type !== 'array') throw new Error(`its "hooks.${event}" is not an array`);
  return append(text, groups, group);
}

export function addHooks(original: string, integration: HookIntegration, program: HookProgram): Edit {
  let text = original;
  const changes: string[] = [];
  for (const event of integration.events) {
    const [existing] = handlersOf(parseDocument(text), integration, event);
    const handler = handlerFor(integration, event, program.word);
    const { command } = handler;
    if (!existing) {
      text = addGroup(text, event, groupFor(integration, event, program.word));
      changes.push(`+ ${event}: ${command}`);
    } else if (existing.soleProgram && !program.works(existing.soleProgram)) {
      text = replaceValue(text, existing.node, handler);
      changes.push(`~ ${event}: ${command} (${existing.soleProgram} is gone)`);
    } else if (existing.soleProgram && command.endsWith(HOLD) && !existing.commandNode.value.endsWith(HOLD)) {
      text = replaceValue(text, existing.node, handler);
      changes.push(`+ ${event}: ${command} (in place of the one that does not wait for an answer)`);
    }
  }
  return { text, changes };
}

function eventsIn(root: Node): string[] {
  const hooks = nodeAt(root, ['hooks']);
  return hooks?.type === 'object' ? (hooks.children ?? []).map((entry) => entry.children?.[0]?.value) : [];
}

/** The containers that are there and empty, which removal must leave behind: `hooks` or `hooks.EVENT`. */
export function emptyContainers(text: string): string[] {
  const root = parseDocument(text);
  const paths = [['hooks'], ...eventsIn(root).map((event) => ['hooks', event])];
  return paths.filter((path) => nodeAt(root, path)?.children?.length === 0).map((path) => path.join('.'));
}

export function removeHooks(original: string, integration: HookIntegration, keep: readonly string[]): Edit {
  let text = original;
  const changes: string[] = [];
  for (;;) {
    const root = parseDocument(text);
    const ours = eventsIn(root).flatMap((event) => handlersOf(root, integration, event));
    const handler = ours.findLast(({ soleProgram }) => soleProgram);
    if (!handler) return { text, changes };
    const { event, index } = handler;
    const path = ['hooks', event, index[0], 'hooks', index[1]];
    // Take out the largest part that holds nothing else: the handler, its group, its event, or all of `hooks`.
    const isAlone = (depth: number) =>
      nodeAt(root, path.slice(0, depth))?.children?.length === 1 && !keep.includes(path.slice(0, depth).join('.'));
    const depth = !isAlone(4) ? 5 : !isAlone(2) ? 3 : !isAlone(1) ? 2 : 1;
    text = remove(text, nodeAt(root, path.slice(0, depth)) ?? handler.commandNode);
    changes.unshift(`- ${event}: ${handler.commandNode.value}`);
  }
}
