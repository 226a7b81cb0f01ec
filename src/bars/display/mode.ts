import { join } from 'node:path';
import { stateFolder } from '../../protocol/paths.ts';
import { readNote, writeLine } from './files.ts';

export type Mode = 'chips' | 'circles';

export function modePath(): string {
  return process.env.SWITCHBOARD_DISPLAY_MODE_FILE || join(stateFolder(), 'display-mode');
}

export function readMode(): Mode {
  return readNote(modePath()) === 'circles' ? 'circles' : 'chips';
}

export function setMode(word: string): Mode {
  const other = readMode() === 'chips' ? 'circles' : 'chips';
  const mode = word === 'toggle' ? other : word;
  if (mode !== 'chips' && mode !== 'circles') throw new Error(`unknown mode "${word}"; use chips, circles or toggle`);
  writeLine(modePath(), mode);
  return mode;
}
