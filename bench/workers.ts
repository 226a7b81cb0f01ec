import { askAt } from '../src/protocol/client.ts';
import { startHub } from '../test/support/running-hub.ts';
import { configureWorkers, STAND_IN_PROVIDER, scripted } from '../test/support/workers.ts';
import type { Figure } from './report.ts';
import { type Stage, sample, timed } from './stage.ts';

/** With a stand-in agent that answers at once, so the times are the hub's own. */
export async function* workers({ world }: Stage): AsyncGenerator<Figure> {
  configureWorkers(world);
  const hub = await startHub(world);
  const ask = askAt(world.socketPath);
  const to = 'timed';
  await hub.call('agent_ask', { to: STAND_IN_PROVIDER, name: to, cwd: world.home, prompt: 'begin' });
  yield {
    name: '`agent_ask` to a running worker',
    unit: 'ms',
    samples: await sample(50, () => timed(() => hub.call('agent_ask', { to, prompt: 'again' }))),
  };
  const listings: number[] = [];
  const answers = await sample(30, async () => {
    const start = performance.now();
    const result = hub.call('agent_ask', { to, prompt: scripted({ ask: 'make' }) });
    let id: string | undefined;
    while (!id) id = (await ask({ cmd: 'prompts' })).prompts.find(({ session }) => session.name === to)?.id;
    listings.push(performance.now() - start);
    const answer = { cmd: 'answer', id, answer: { kind: 'allow' } } as const;
    return timed(() => Promise.all([ask(answer), result]));
  });
  yield { name: "`agent_ask` to its worker's prompt listed", unit: 'ms', samples: listings };
  yield { name: "`answer` to the worker's result returned", unit: 'ms', samples: answers };
  await hub.stop();
}
