/** Where the broker and the bars meet. waybar/*.jsonc name the same files. */
import { rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { configHome } from '../../protocol/paths.ts';
import { attempt, makeFolder, readSmallFile, replaceFile } from '../../seams/process/files.ts';

export function runtimeFolder(): string {
  const runtime = process.env.XDG_RUNTIME_DIR;
  if (!runtime || !isAbsolute(runtime)) throw new Error('XDG_RUNTIME_DIR is not set, and Waybar needs it too');
  return join(runtime, 'switchboard');
}

export function runtimeFile(name: string): string {
  return join(runtimeFolder(), name);
}

export function waybarConfigFile(name: string): string {
  return join(configHome(), 'waybar', name);
}

/** While this file exists, the person has hidden their bars. */
export function markerPath(): string {
  return process.env.SWITCHBOARD_WAYBAR_MARKER || '/tmp/hypr-float-center/waybar-hidden';
}

/** Empty if the file is missing. */
export function readNote(path: string): string {
  return attempt(() => readSmallFile(path))?.trim() ?? '';
}

/** A reader sees the old line or the new one, never a part. */
export function writeLine(path: string, line: string): void {
  const temporary = `${path}.new-${process.pid}`;
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`${path} is a folder`);
  makeFolder(dirname(path));
  try {
    writeFileSync(temporary, `${line}\n`, { mode: 0o600 });
    replaceFile(path, temporary);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}
