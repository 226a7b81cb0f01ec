import { resolve } from 'node:path';
import { isatty } from 'node:tty';
import { durationOf, type Program, SOCKET_OPTION, socketPathOf } from '../protocol/command-line.ts';
import { log } from '../protocol/log.ts';
import { defaultStatePath } from '../protocol/paths.ts';
import { runProgram, VERSION } from '../protocol/program.ts';
import { AGENTS } from '../seams/agents/registry.ts';
import { TERMINAL_CHOICES } from '../seams/terminal/registry.ts';
import { WM_CHOICES } from '../seams/wm/tracker.ts';
import { startDaemon } from './daemon.ts';

const PROGRAM: Program = {
  name: 'switchboard',
  describe: 'The daemon: finds your coding agents and publishes what each is doing.',
  options: {
    socket: SOCKET_OPTION,
    state: { type: 'string', describe: 'Where to write state.json' },
    'history-dir': { type: 'string', describe: 'Where to keep the activity log, if it is on' },
    'scan-interval': {
      type: 'string',
      default: '1s',
      describe: 'How often to look for new processes that sent no event',
    },
    'reconcile-interval': { type: 'string', default: '5s', describe: 'How often to look again at a few older ones' },
    wm: { type: 'string', default: 'auto', choices: WM_CHOICES, describe: 'Use only this window manager' },
    terminal: { type: 'string', default: 'auto', choices: TERMINAL_CHOICES, describe: 'Use only this terminal' },
    remote: { type: 'string', describe: "Also list this SSH destination's sessions. Repeat it for each host" },
    'remote-quiet': { type: 'string', describe: 'Ignored; some builds of the Go Switchboard take it' },
    'remote-hold': { type: 'string', describe: 'Ignored; some builds of the Go Switchboard take it' },
    ...Object.assign({}, ...AGENTS.map((agent) => agent.options)),
  },
};

await runProgram(PROGRAM, async (invocation) => {
  const options = {
    socketPath: resolve(socketPathOf(invocation)),
    statePath: resolve(invocation.values.state ?? defaultStatePath()),
    scope: process.env.SWITCHBOARD_SCOPE ?? '',
    flags: invocation.values,
    wm: invocation.values.wm ?? 'auto',
    terminal: invocation.values.terminal ?? 'auto',
    remotes: invocation.lists.remote ?? [],
    historyFolder: invocation.values['history-dir'] && resolve(invocation.values['history-dir']),
    scanMs: durationOf(invocation, 'scan-interval'),
    reconcileMs: durationOf(invocation, 'reconcile-interval'),
  };
  const close = await startDaemon(options);
  const stop = () => {
    close();
    process.exit(0);
  };
  // `disconnect` is the end of a claude-tui that started this daemon.
  for (const event of ['SIGINT', 'SIGTERM', 'disconnect']) process.on(event, stop);
  // Node undoes what nohup sets up, and would open a debugger port on SIGUSR1.
  process.on('SIGHUP', isatty(2) ? stop : () => {}).on('SIGUSR1', () => {});
  // One session's fault must not take the others' statuses down with it.
  process.on('uncaughtException', (error) => log(`internal error: ${error.stack}`));
  log(`switchboard ${VERSION} started: socket=${options.socketPath} state=${options.statePath}`);
});
