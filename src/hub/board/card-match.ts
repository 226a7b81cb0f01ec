/** Which card each changed file is, through saves, renames and switches of branch. */
import { type PlanFile, stemOf } from './plan-folder.ts';
import type { PlanRow } from './plan-table.ts';

/** An editor that removes a file before it writes it again has done so by then. */
const SAVE_MS = 2000;

type Known = Pick<PlanRow, 'file' | 'identity' | 'hash' | 'topic' | 'missingSince'>;
type Seen = Pick<PlanFile, 'file' | 'identity' | 'hash' | 'declared'>;
type Key = string | null | undefined | false;

/** `rows` are the cards whose file has changed or is missing. A file with no match is a new plan. */
export function matchCards<Row extends Known, File extends Seen>(
  rows: readonly Row[],
  files: readonly File[],
  nowMs: number,
): Map<File, Row> {
  const matches = new Map<File, Row>();
  const free = new Set(rows);
  const pairBy = (keyOfRow: (row: Row) => Key, keyOfFile: (file: File) => Key) => {
    const byKey = new Map([...free].map((row) => [keyOfRow(row), row]));
    for (const file of files) {
      const key = !matches.has(file) && keyOfFile(file);
      const row = key && byKey.get(key);
      if (row && free.delete(row)) matches.set(file, row);
    }
  };
  const nameNow = new Map(files.map(({ identity, file }) => [identity, file]));
  const hasMoved = ({ identity, file }: Row) => identity !== null && (nameNow.get(identity) ?? file) !== file;
  const justLeft = ({ missingSince }: Row) => !missingSince || nowMs - Date.parse(missingSince) < SAVE_MS;
  const name = ({ file }: Known | Seen) => file;
  const identity = ({ identity }: Known | Seen) => identity;
  const hash = ({ hash }: Known | Seen) => hash;

  pairBy((row) => !row.missingSince && !hasMoved(row) && row.file, name);
  pairBy(identity, identity);
  pairBy(
    (row) => `${row.file}/${row.hash}`,
    (file) => `${file.file}/${file.hash}`,
  );
  pairBy(hash, hash);
  pairBy((row) => justLeft(row) && row.file, name);
  // A name alone may be used again long after, for another plan.
  pairBy(
    (row) => `${row.file}/${row.topic}`,
    (file) => `${file.file}/${file.declared.topic ?? stemOf(file.file)}`,
  );
  pairBy(
    (row) => justLeft(row) && row.topic,
    (file) => file.declared.topic,
  );
  return matches;
}
