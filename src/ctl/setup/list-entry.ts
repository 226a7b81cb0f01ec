/** Our entry in a list at the top of an agent's settings file. Pure: text in, text out. */
import type { Node } from 'jsonc-parser';
import type { EntryIntegration } from '../../seams/agents/agent.ts';
import type { Edit } from './hook-settings.ts';
import { append, nodeAt, parseDocument, remove } from './json-edit.ts';

export const parseSettings = (text: string) => parseDocument(text, { allowTrailingComma: true });

/** A formatter's trailing comma cannot stay behind alone. */
export function removeMember(text: string, value: Node): string {
  const container = value.parent?.type === 'property' ? value.parent.parent : value.parent;
  const end = value.offset + value.length;
  return remove(
    container?.children?.length === 1 ? text.slice(0, end) + text.slice(end).replace(/^\s*,/, '') : text,
    value,
  );
}

function entryIn(list: Node | undefined, value: string): Node | undefined {
  return list?.type === 'array' ? list.children?.find((item) => item.value === value) : undefined;
}

export function isListEmpty(text: string, { key }: EntryIntegration): boolean {
  return nodeAt(parseSettings(text), [key])?.children?.length === 0;
}

export function addEntry(text: string, { key, value }: EntryIntegration): Edit {
  const root = parseSettings(text);
  const list = nodeAt(root, [key]);
  if (list && list.type !== 'array') throw new Error(`its "${key}" is not an array`);
  if (entryIn(list, value)) return { text, changes: [] };
  return { text: list ? append(text, list, value) : append(text, root, [value], key), changes: [`+ ${key}: ${value}`] };
}

export function removeEntry(original: string, { key, value }: EntryIntegration, keep: readonly string[]): Edit {
  const list = nodeAt(parseSettings(original), [key]);
  const entry = entryIn(list, value);
  if (!list || !entry) return { text: original, changes: [] };
  const member = list.children?.length === 1 && !keep.includes(key) ? list : entry;
  return { text: removeMember(original, member), changes: [`- ${key}: ${value}`] };
}
