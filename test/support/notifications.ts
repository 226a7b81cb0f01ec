import { randomUUID } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { attempt } from '../../src/seams/process/files.ts';
import { StandInClaude } from './stand-in-claude.ts';

export function configure(world, notifications) {
  world.write('.config/switchboard/config.json', JSON.stringify({ notifications }));
}

export function notifiers(world) {
  const isNotifier = (pid) =>
    attempt(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.includes('switchboard-notifier');
  return world.processes().filter(isNotifier);
}

/** A stand-in at work, which goes by the name of its folder. */
export async function workerIn(world, folder) {
  const claude = await StandInClaude.launch(world, { folder });
  claude.prompted();
  await world.row(claude.pid, { status: 'working' });
  return claude;
}

/** Opens a dialog with its hook held. Returns what waits for the hook's end, and gives its verdict if it had one. */
export function askToRun(world, claude, command) {
  const output = world.path(`verdicts/${randomUUID()}`);
  const hook = claude.hookLine('PermissionRequest', { tool_name: 'Bash', tool_input: { command } });
  claude.record({ status: 'waiting' });
  const ended = claude.terminal.run(`${hook} --hold >${output}`, 120_000);
  // A test may end with the dialog open.
  ended.catch(() => {});
  return async () => {
    await ended;
    return /"behavior":"(\w+)"/.exec(readFileSync(output, 'utf8'))?.[1];
  };
}
