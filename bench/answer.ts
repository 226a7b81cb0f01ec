import { once } from 'node:events';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { askAt } from '../src/protocol/client.ts';
import { entries, StandInClaude } from '../test/support/stand-in-claude.ts';
import { sleep } from '../test/support/wait.ts';
import type { Figure } from './report.ts';
import { rssMegabytes, type Stage, sample, timed } from './stage.ts';

const TRANSCRIPT_MEGABYTES = 500;

export async function* prompts(stage: Stage): AsyncGenerator<Figure> {
  const { world } = stage;
  const claude = await StandInClaude.launch(world);
  const person = world.terminal();
  const ask = askAt(world.socketPath);
  const line = claude
    .hookLine('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'make' } })
    .replace(' <', ' --hold <');
  const listings: number[] = [];
  await person.run(':');
  const answers = await sample(30, async () => {
    claude.record({ status: 'waiting' });
    await sleep(20);
    let id: string | undefined;
    const start = performance.now();
    const released = claude.terminal.run(line);
    while (!id) id = (await ask({ cmd: 'prompts' })).prompts.find((prompt) => prompt.answers.length > 0)?.id;
    listings.push(performance.now() - start);
    await sleep(20);
    const elapsed = await timed(() =>
      Promise.race([released, person.run(`switchboard-ctl answer ${id} allow`).then(() => released)]),
    );
    claude.record({ status: 'busy' });
    return elapsed;
  });
  yield { name: 'Held hook to its prompt listed', unit: 'ms', samples: listings };
  yield { name: '`answer` to the hook having exited', unit: 'ms', samples: answers };
  yield {
    name: '`prompts`',
    unit: 'ms',
    samples: await sample(30, () => timed(() => person.run('switchboard-ctl prompts >/dev/null'))),
  };
  claude.kill();
  await world.gone(claude.pid);
}

export async function* hugeTranscript(stage: Stage): AsyncGenerator<Figure> {
  const { world, daemon } = stage;
  const claude = await StandInClaude.launch(world, { folder: 'huge' });
  const reply = {
    type: 'assistant',
    message: { role: 'assistant', content: [{ type: 'text', text: 'word '.repeat(400) }] },
  };
  const turn = [entries.user('go on'), reply]
    .map((entry) => `${JSON.stringify({ timestamp: new Date(0), ...entry })}\n`)
    .join('');
  const megabyte = turn.repeat(Math.ceil(2 ** 20 / turn.length));
  mkdirSync(dirname(claude.transcript), { recursive: true });
  for (let written = 0; written < TRANSCRIPT_MEGABYTES; written++) appendFileSync(claude.transcript, megabyte);
  await once(world.spawn('sync', [claude.transcript]), 'exit');

  const before = rssMegabytes(daemon.pid);
  const line = claude.hookLine('UserPromptSubmit');
  const name = `a ${TRANSCRIPT_MEGABYTES} MB transcript`;
  yield { name: `First hook of ${name}`, unit: 'ms', samples: [await timed(() => claude.terminal.run(line))] };
  yield {
    name: `\`read\` on ${name}`,
    unit: 'ms',
    samples: await sample(10, () => timed(() => claude.terminal.run(`switchboard-ctl read ${claude.pid} >/dev/null`))),
  };
  yield { name: `RSS added by ${name}`, unit: 'MB', samples: [rssMegabytes(daemon.pid) - before] };
  claude.kill();
  await world.gone(claude.pid);
}
