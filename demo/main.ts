/** The real daemon and list, over stand-in agents in a scratch home and scope. Arguments go to claude-tui. */
import { spawn } from 'node:child_process';
import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { CAST } from './script.ts';
import { play } from './stand-in.ts';

const home = realpathSync(mkdtempSync(join(tmpdir(), 'switchboard-demo-')));
process.on('exit', () => rmSync(home, { recursive: true, force: true, maxRetries: 3 }));

const inherited = Object.entries(process.env).filter(
  ([name]) => !/^(XDG_|CLAUDE|DBUS_|WAYLAND_|DISPLAY$|SWAYSOCK|I3SOCK|HYPRLAND_|NIRI_)/.test(name),
);
const env = { ...Object.fromEntries(inherited), HOME: home, XDG_RUNTIME_DIR: home, SWITCHBOARD_SCOPE: home };

for (const part of CAST) void play(part, home, env);

const tui = spawn(process.execPath, ['dist/claude-tui.js', '--start-daemon', ...process.argv.slice(2)], {
  env,
  stdio: 'inherit',
});
tui.on('exit', (code) => process.exit(code ?? 0));
for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) process.on(signal, () => tui.kill(signal));
