/**
 * switchboard-keeper keep|tie PARENT PROGRAM [ARGUMENT...]
 * `keep` leaves nothing of the program behind once it exits, PARENT dies or SIGTERM comes.
 * `tie` becomes the program, which is killed when PARENT dies.
 */
import { spawn } from 'node:child_process';
import { closeSync, openSync, writeSync } from 'node:fs';
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { attempt } from './files.ts';
import { KEEPER, keeperArguments } from './keeper.ts';
import { addon } from './native.ts';
import { listPids, readStat } from './proc.ts';

const GRACE_MS = 2000;
const RETRY_MS = 50;

const [mode, parent, ...command] = process.argv.slice(2);

function onParentDeath(signal: NodeJS.Signals): void {
  addon.signalOnParentDeath(constants.signals[signal]);
  if (process.ppid !== Number(parent)) process.exit(1);
}

function tie(): never {
  onParentDeath('SIGKILL');
  writeSync(2, `${KEEPER}: cannot run ${command[0]}: ${getSystemErrorName(addon.exec(command))}\n`);
  process.exit(127);
}

/** Only children, whose pids cannot change hands before they are reaped. Their own children then become ours. */
function signalChildren(signal: NodeJS.Signals): void {
  const children = listPids().filter((pid) => readStat(pid)?.parent === process.pid);
  const reached = children.filter((pid) => attempt(() => process.kill(pid, signal)));
  // All that are left are another user's, as after sudo. Dying of a signal tells the hub not to wait for their pipes.
  if (signal === 'SIGKILL' && children.length > 0 && reached.length === 0) process.kill(process.pid, signal);
}

function keep(): void {
  process.title = KEEPER;
  addon.adoptOrphans();
  // Node would open a debugger port on SIGUSR1.
  process.on('SIGTERM', end).on('SIGINT', end).on('SIGHUP', end).on('SIGCHLD', reap).on('SIGUSR1', reap);
  onParentDeath('SIGTERM');
  // Detached, so that a `kill 0` in there does not reach the keeper.
  const program = spawn(process.execPath, keeperArguments('tie', command), { detached: true, stdio: 'inherit' });
  let exitCode: number | undefined;
  let deadline: number | undefined;
  program.on('exit', (code, signal) => {
    exitCode = code ?? 128 + constants.signals[signal ?? 'SIGKILL'];
    reap();
    end();
  });
  // The program alone holds its pipes.
  for (const fd of [0, 1]) {
    closeSync(fd);
    openSync('/dev/null', 'r+');
  }

  /** Node reaps the program itself. */
  function reap(): void {
    const hasChildren = addon.reapOthers(exitCode === undefined ? (program.pid ?? 0) : 0) === 0;
    if (!hasChildren && exitCode !== undefined) process.exit(exitCode);
  }

  /** The program is asked once, and gets time to end its own. What it leaves is asked until time is up. */
  function end(): void {
    if (deadline !== undefined) return;
    deadline = performance.now() + GRACE_MS;
    attempt(() => program.kill('SIGTERM'));
    setInterval(() => {
      if (performance.now() >= (deadline ?? 0)) signalChildren('SIGKILL');
      else if (exitCode !== undefined) signalChildren('SIGTERM');
    }, RETRY_MS);
  }
}

if (mode === 'tie') tie();
else keep();
