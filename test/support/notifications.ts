import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { attempt } from '../../src/seams/process/files.ts';
import { StandInClaude } from './stand-in-claude.ts';
import { until } from './wait.ts';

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
  const status = `${output}.status`;
  claude.terminal.type(`${hook} --hold >${output}; echo $? >${status}\n`);
  return async () => {
    await until(
      () => existsSync(status),
      () => claude.terminal.output,
      30_000,
    );
    return /"behavior":"(\w+)"/.exec(readFileSync(output, 'utf8'))?.[1];
  };
}
