/** A menu of the sessions, in whichever dmenu-like program the person has. */
import { spawnSync } from 'node:child_process';
import { homedir } from 'node:os';
import { folderOf } from '../../core/label.ts';
import { printable } from '../../core/text.ts';
import { askAt } from '../../protocol/client.ts';
import { type Invocation, socketPathOf } from '../../protocol/command-line.ts';
import { codeOf } from '../../protocol/errors.ts';
import { Projects } from '../../protocol/projects.ts';
import { clip, pad, widthOf } from '../../tui/line.ts';
import { rowsOf } from '../waybar/live-scene.ts';
import { glyphOf } from '../waybar/look.ts';
import type { Row } from '../waybar/scene.ts';

/** Each is told to take its lines as plain text. */
const MENUS: readonly (readonly [string, ...string[]])[] = [
  ['fuzzel', '--dmenu', '--width', '80'],
  ['wofi', '--dmenu', '-i', '--cache-file=/dev/null', '-D', 'allow_markup=false', '-D', 'allow_images=false'],
  ['rofi', '-dmenu', '-i', '-p', 'session'],
  ['tofi'],
  ['bemenu', '-i', '-l', '15'],
  ['wmenu', '-i', '-l', '15'],
  ['dmenu', '-i', '-l', '15'],
];
const MAX_LABEL_COLUMNS = 36;
const STATUS_COLUMNS = 10;
const SHELL_NOT_FOUND = 127;

/** Numbered, because two sessions may read the same. */
function menuLines(rows: readonly Row[], home: string): string[] {
  const labelColumns = Math.min(MAX_LABEL_COLUMNS, Math.max(...rows.map(({ label }) => widthOf(label))));
  return rows.map(({ session, label }, index) => {
    const number = pad(String(index + 1), String(rows.length).length);
    const status = pad(session.suspended ? 'suspended' : session.status, STATUS_COLUMNS);
    const place = folderOf(session, home);
    return printable(
      `${number} ${glyphOf(session)} ${pad(clip(label, labelColumns), labelColumns)}  ${status}  ${place}`,
    );
  });
}

/** The line that was chosen, which is empty if the menu was dismissed. */
function runMenu(lines: readonly string[]): string {
  const own = process.env.SWITCHBOARD_PICKER;
  for (const [program, ...args] of own ? [['sh', '-c', own] as const] : MENUS) {
    const { error, status, stdout } = spawnSync(program, args, {
      input: `${lines.join('\n')}\n`,
      encoding: 'utf8',
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    if (codeOf(error) !== 'ENOENT' && status !== SHELL_NOT_FOUND) return stdout ?? '';
  }
  if (own) throw new Error(`SWITCHBOARD_PICKER cannot be run: ${own}`);
  throw new Error(
    `no menu program: install one of ${MENUS.map(([name]) => name).join(', ')}, or set SWITCHBOARD_PICKER`,
  );
}

export async function pickSession(invocation: Invocation): Promise<void> {
  const ask = askAt(socketPathOf(invocation));
  const { snapshot } = await ask({ cmd: 'list-all' });
  const rows = rowsOf(
    snapshot.sessions.filter(({ navigable }) => navigable),
    new Projects(),
  );
  if (rows.length === 0) return;
  const lines = menuLines(rows, homedir());
  const answer = runMenu(lines).trim();
  const chosen = rows[lines.findIndex((line) => line.trim() === answer)]?.session;
  if (chosen)
    await ask({ cmd: 'focus-session', hostname: chosen.hostname, pid: chosen.pid, started_at: chosen.started_at });
}
