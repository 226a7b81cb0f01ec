/** A stand-in Claude Code with a dialog open, which the daemon can answer. */
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import type { QueuedPrompt } from '../../src/protocol/prompts.ts';
import { StandInClaude } from './stand-in-claude.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export const prompts = async (world: World): Promise<QueuedPrompt[]> =>
  JSON.parse((await world.ctl('prompts', '--json')).stdout);

export async function busyClaude(world: World, options = {}, name = 'builder') {
  const claude = await StandInClaude.launch(world, options);
  claude.record({ status: 'busy', name });
  await world.row(claude.pid, { status: 'working' });
  return claude;
}

let hookCount = 0;

/** Fires the held hook, as a dialog opens. `output` resolves with what the hook printed, once it has exited 0. */
export async function ask(
  world: World,
  claude: StandInClaude,
  payload: Record<string, unknown>,
  { showsDialog = true } = {},
) {
  const result = world.path(`results/${++hookCount}`);
  const before = (await prompts(world)).filter(({ answers }) => answers.length > 0).length;
  const line = claude.hookLine('PermissionRequest', payload).replace(' <', ' --hold <');
  if (showsDialog) claude.record({ status: 'waiting' });
  // Its shell stays until the hook has been traced to the agent, which is then free to run other lines.
  const hook = world.write(
    `hooks/${hookCount}.sh`,
    `trap '' HUP; ${line} >${result}.out && mv ${result}.out ${result}`,
  );
  claude.terminal.type(`sh ${hook} & until [ -e ${result} ] || [ -e ${result}.seen ]; do sleep 0.01; done\n`);
  const output = async () => {
    await until(() => existsSync(result));
    return readFileSync(result, 'utf8');
  };
  const listed = async () => {
    const prompt = await until(async () => (await prompts(world)).filter(({ answers }) => answers.length > 0)[before]);
    writeFileSync(`${result}.seen`, '');
    return prompt;
  };
  return { output, listed, decision: async () => JSON.parse(await output()).hookSpecificOutput.decision };
}
