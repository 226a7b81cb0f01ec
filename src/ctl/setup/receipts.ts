/** What each settings file was like before setup, as far as removal cannot tell from the file itself. */
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as v from 'valibot';
import { parseJsonOrNothing, parseOrNothing } from '../../protocol/json.ts';
import { stateFolder } from '../../protocol/paths.ts';
import { attempt, makeFolder, readSmallFile } from '../../seams/process/files.ts';

const receiptSchema = v.object({
  was: v.picklist(['missing', 'blank', 'json']),
  empty_containers: v.array(v.string()),
});

export type Receipt = v.InferOutput<typeof receiptSchema>;

const receiptsPath = () => join(stateFolder(), 'setup.json');

function readAll(): Record<string, Receipt> {
  const content = attempt(() => readSmallFile(receiptsPath())) ?? '';
  return parseOrNothing(v.record(v.string(), receiptSchema), parseJsonOrNothing(content)) ?? {};
}

export function receiptFor(path: string): Receipt | undefined {
  return readAll()[path];
}

export function saveReceipt(path: string, receipt: Receipt | undefined): void {
  const all = readAll();
  if (!receipt && !all[path]) return;
  makeFolder(dirname(receiptsPath()));
  writeFileSync(receiptsPath(), `${JSON.stringify({ ...all, [path]: receipt }, null, 2)}\n`, { mode: 0o600 });
}
