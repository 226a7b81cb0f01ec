/** `history enable` and `disable`: they edit history.json in place, and wait for the daemon to follow. */
import { printable } from '../../core/text.ts';
import { parseSettings } from '../../history/log/settings.ts';
import { askAt, NoDaemonError } from '../../protocol/client.ts';
import { type Invocation, socketPathOf } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { historySettingsPath } from '../../protocol/paths.ts';
import { append, parseDocument, replaceValue } from '../setup/json-edit.ts';
import { checkWritable, readUserFile, writeUserFile } from '../setup/user-file.ts';
import { checkSettings } from './flags.ts';

const FRESH = `${JSON.stringify({ enabled: false, detail: 'minimal', retain_days: 90, max_bytes: 104857600 }, null, 2)}\n`;

/** Keeps the file's comments and layout. */
function withSetting(text: string, key: string, value: unknown): string {
  const root = parseDocument(text, { allowTrailingComma: true });
  const [, node] =
    root.children?.findLast(({ children }) => children?.[0]?.value.toLowerCase() === key)?.children ?? [];
  return node ? replaceValue(text, node, value) : append(text, root, value, key);
}

function save(enabled: boolean, detail: string | undefined): void {
  const path = historySettingsPath();
  try {
    const before = readUserFile(path);
    const isBlank = !before?.trim();
    if (isBlank && !enabled) return;
    let text = withSetting(isBlank ? FRESH : (before ?? ''), 'enabled', enabled);
    if (detail) text = withSetting(text, 'detail', detail);
    if (enabled) parseSettings(text.trimStart());
    if (text === before) return;
    checkWritable(path);
    writeUserFile(path, before, text);
  } catch (error) {
    throw new Error(`${path} was left as it is: ${messageOf(error)}`);
  }
}

async function tellDaemon(invocation: Invocation, enabled: boolean): Promise<string> {
  try {
    const { folder } = await askAt(socketPathOf(invocation))({ cmd: 'history-reload' });
    if (enabled !== (folder !== undefined)) throw new Error('it reads another history.json, or needs a restart');
    return folder ? `The daemon is recording to ${folder}.` : '';
  } catch (error) {
    if (error instanceof NoDaemonError) return enabled ? 'Recording begins when the daemon starts.' : '';
    throw new Error(`history.json is saved, but the daemon has not followed it: ${messageOf(error)}`);
  }
}

export async function setEnabled(invocation: Invocation, enabled: boolean): Promise<void> {
  save(enabled, invocation.values.detail);
  const { detail } = checkSettings().settings;
  const outcome = await tellDaemon(invocation, enabled);
  console.log(
    enabled
      ? printable(`History is on, with ${detail} detail. ${outcome}`)
      : 'History is off. What was recorded stays until `switchboard-ctl history purge --all`.',
  );
}
