/** Settings are out of an agent's reach, except as a diff that a person presses. */
import * as z from 'zod';
import { append, type JsonPath, nodeAt, parseDocument, remove, replaceValue } from '../../ctl/setup/json-edit.ts';
import { checkWritable, readUserFile, writeUserFile } from '../../ctl/setup/user-file.ts';
import { parseConfig } from '../../protocol/config.ts';
import { messageOf } from '../../protocol/errors.ts';
import { defaultConfigPath } from '../../protocol/paths.ts';
import { action } from '../action.ts';
import { HubError } from '../errors.ts';

const input = z.object({
  edits: z
    .array(
      z
        .object({
          path: z.array(z.string().min(1).max(100)).min(1).max(8).describe('Like ["notifications","delay"]'),
          value: z.unknown().optional().describe('Leave out to remove it'),
        })
        .strict(),
    )
    .min(1)
    .max(20),
});

type Edits = z.output<typeof input>['edits'];

const treeOf = (text: string) => parseDocument(text, { allowTrailingComma: true });

function without(text: string, path: JsonPath): string {
  const node = nodeAt(treeOf(text), path);
  // Again, since a key may be given twice.
  return node ? without(remove(text, node), path) : text;
}

function withValue(text: string, path: readonly string[], value: unknown): string {
  const root = treeOf(text);
  const node = nodeAt(root, path);
  if (node) return replaceValue(text, node, value);
  const [parentPath, key = ''] = [path.slice(0, -1), path.at(-1)];
  const parent = nodeAt(root, parentPath);
  if (!parent) return withValue(text, parentPath, { [key]: value });
  if (parent.type !== 'object') throw new Error(`${parentPath.join('.')} is not an object`);
  return append(text, parent, value, key);
}

/** Every byte outside the edits stays as it was. */
export async function edited(before: string, edits: Edits): Promise<string> {
  const { stripComments } = await import('jsonc-parser');
  const gap = /(^|\n)$/.test(before) ? '' : '\n';
  const start = stripComments(before).trim() ? before : `${before}${gap}{}\n`;
  return edits.reduce(
    (text, { path, value }) => (value === undefined ? without(text, path) : withValue(text, path, value)),
    start,
  );
}

async function faultsOf(text: string): Promise<string[]> {
  const { problems } = await parseConfig(text.replace(/^\ufeff/, ''));
  return problems.map((problem) => problem.replace(/^line \d+: /, ''));
}

/** A fault that the file has already does not stand in the way. */
async function rewrite(edits: Edits): Promise<{ path: string; before: string | undefined; after: string }> {
  const path = defaultConfigPath();
  try {
    const before = readUserFile(path);
    checkWritable(path);
    const after = await edited(before ?? '', edits);
    if (after === (await edited(before ?? '', []))) throw new Error('it is like that already');
    const known = await faultsOf(before ?? '');
    const faults = (await faultsOf(after)).filter((fault) => !known.includes(fault));
    if (faults.length > 0) throw new Error(faults.join('; '));
    return { path, before, after };
  } catch (error) {
    throw new HubError('BAD_INPUT', `${path} cannot take this edit: ${messageOf(error)}`);
  }
}

export const configEdit = action({
  name: 'config_edit',
  description: "Change Switchboard's config.json.",
  input,
  readOnly: false,
  access: 'out',
  proposal: {
    choice: { id: 'apply', label: 'Apply' },
    subject: () => readUserFile(defaultConfigPath()) ?? '',
    async words({ edits }) {
      const { path } = await rewrite(edits);
      return `change ${edits.map((edit) => edit.path.join('.')).join(', ')} in ${path}, from the next restart`;
    },
    async details({ edits }) {
      const { before = '', after } = await rewrite(edits);
      const { hunks } = (await import('diff')).structuredPatch('', '', before, after, '', '', { context: 3 });
      const lines = hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart}`, ...lines]);
      return lines.map((line) => line.replace(/\r$/, '')).join('\n');
    },
  },
  async run({ edits }) {
    const { path, before, after } = await rewrite(edits);
    writeUserFile(path, before, after);
    return { path };
  },
});
