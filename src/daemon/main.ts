#!/usr/bin/env node
import { resolve } from 'node:path';
import { durationOf, type Program, SOCKET_OPTION, socketPathOf } from '../protocol/command-line.ts';
import { log } from '../protocol/log.ts';
import { defaultStatePath } from '../protocol/paths.ts';
import { runProgram, VERSION } from '../protocol/program.ts';
import { startDaemon } from './daemon.ts';

const PROGRAM: Program = {
  name: 'switchboard',
  describe: 'The daemon: finds your coding agents and publishes what each is doing.',
  options: {
    socket: SOCKET_OPTION,
    state: { type: 'string', describe: 'Where to write state.json' },
    'scan-interval': {
      type: 'string',
      default: '1s',
      describe: 'How often to look for new processes that sent no event',
    },
    'reconcile-interval': { type: 'string', default: '5s', describe: 'How often to look again at a few older ones' },
    wm: { type: 'string', default: 'auto', choices: ['auto', 'none'], describe: 'Window manager' },
    terminal: { type: 'string', default: 'auto', choices: ['auto', 'none'], describe: 'Terminal' },
  },
};

await runProgram(PROGRAM, async (invocation) => {
  const options = {
    socketPath: resolve(socketPathOf(invocation)),
    statePath: resolve(invocation.values.state ?? defaultStatePath()),
    scope: process.env.SWITCHBOARD_SCOPE ?? '',
    scanMs: durationOf(invocation, 'scan-interval'),
    reconcileMs: durationOf(invocation, 'reconcile-interval'),
  };
  const close = await startDaemon(options);
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(signal, () => {
      close();
      process.exit(0);
    });
  }
  // One session's fault must not take the others' statuses down with it.
  process.on('uncaughtException', (error) => log(`internal error: ${error.stack}`));
  log(`switchboard ${VERSION} started: socket=${options.socketPath} state=${options.statePath}`);
});
