/** The files in a workspace's `.switchboard/plans`. No link is followed, so nothing outside it is read or written. */
import { createHash, randomUUID } from 'node:crypto';
import {
  existsSync,
  lstatSync,
  readdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { HubError } from '../errors.ts';
import { makeOwnFolder, ownPath } from '../git/own-folder.ts';
import { type ParsedPlan, parsePlan } from './plan-file.ts';

export const PLANS_FOLDER = '.switchboard/plans';
const MAX_PLAN_BYTES = 1024 * 1024;

export interface PlanFile extends ParsedPlan {
  readonly file: string;
  /** Differs after any write. */
  readonly stamp: string;
  /** Survives a rename. Null where the file system keeps no birth time, since inode numbers are used again. */
  readonly identity: string | null;
  /** Of its text, whatever its line ends. Null if there is none that an agent could be given. */
  readonly hash: string | null;
}

/** Editors' swap, lock and backup files start with a dot or `~$`, or have another ending. */
export function isPlanName(name: string): boolean {
  return /\.(md|markdown)$/i.test(name) && !/^(\.|~\$)/.test(name);
}

export function listPlanFiles(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).filter(isPlanName) : [];
}

export function stemOf(file: string): string {
  return file.replace(/\.[^.]+$/, '');
}

export function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}:${ctimeMs}`;
}

/** Throws what is wrong with the file. */
export function readText(path: string, stats = lstatSync(path)): string {
  if (stats.isSymbolicLink()) throw new Error('it is a symbolic link, which is not followed');
  if (!stats.isFile()) throw new Error('it is not a regular file');
  if (stats.size > MAX_PLAN_BYTES) throw new Error(`the file is longer than ${MAX_PLAN_BYTES} bytes`);
  const text = new TextDecoder().decode(readFileSync(path));
  if (text.includes('\0')) throw new Error('the file is not UTF-8 text; save it as UTF-8');
  return text;
}

export function readPlanText(root: string, file: string): string {
  return readText(join(ownPath(root, 'plans'), file));
}

/** Nothing if there is no such file. */
export function readPlanFile(folder: string, file: string): PlanFile | undefined {
  const stats = lstatSync(join(folder, file), { throwIfNoEntry: false });
  if (!stats || stats.isDirectory()) return undefined;
  const found = {
    file,
    stamp: stampOf(stats),
    identity: stats.birthtimeMs ? `${stats.ino}:${stats.birthtimeMs}` : null,
  };
  try {
    const text = readText(join(folder, file), stats);
    const hash = text.trim() && createHash('sha256').update(text.replace(/\r\n?/g, '\n').trim()).digest('base64url');
    const { declared, problem, isConflicted } = parsePlan(text);
    const garbled = text.includes('\ufffd') ? 'some of the file is not UTF-8; save it as UTF-8' : undefined;
    return { ...found, hash: (!isConflicted && hash) || null, declared, problem: problem ?? garbled };
  } catch (error) {
    return codeOf(error) === 'ENOENT' ? undefined : { ...found, hash: null, declared: {}, problem: messageOf(error) };
  }
}

function writeNew(path: string, text: string, mode: number): void {
  if (Buffer.byteLength(text) > MAX_PLAN_BYTES)
    throw new HubError('TOO_LARGE', `a plan has at most ${MAX_PLAN_BYTES} bytes`);
  writeFileSync(path, text, { mode, flag: 'wx' });
}

/** Never replaces anything. Says whether the name was free. */
export function createPlanFile(root: string, file: string, text: string): boolean {
  makeOwnFolder(root, 'plans');
  try {
    writeNew(ownPath(root, 'plans', file), text, 0o600);
    return true;
  } catch (error) {
    if (codeOf(error) === 'EEXIST') return false;
    throw error;
  }
}

/** Writes beside it first, so that a full disk loses nothing. */
export function replacePlanFile(root: string, file: string, text: string): void {
  const [path, draft] = [ownPath(root, 'plans', file), ownPath(root, 'plans', `.${randomUUID()}`)];
  try {
    writeNew(draft, text, lstatSync(path).mode & 0o777);
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}

export function removePlanFile(root: string, file: string): void {
  rmSync(join(ownPath(root, 'plans'), file), { force: true });
}

export function movePlanFile(root: string, file: string, folder: string): void {
  const path = join(ownPath(root, 'plans'), file);
  if (lstatSync(path, { throwIfNoEntry: false })) renameSync(path, join(folder, file));
}
