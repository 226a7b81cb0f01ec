import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { Journal } from '../src/hub/events/journal.ts';
import { Mailbox } from '../src/hub/peers/mailbox.ts';
import { Store } from '../src/hub/store.ts';
import { pipeUnder } from '../test/support/mcp-pipe.ts';
import { StandInClaude } from '../test/support/stand-in-claude.ts';
import { sleep } from '../test/support/wait.ts';
import type { World } from '../test/support/world.ts';
import { type Figure, ms } from './report.ts';
import { cpuMsOf, rssMegabytes, type Stage, sample, timed } from './stage.ts';

const STORED = 100_000;
const SAMPLES = 100;
const IDLE_MS = 10_000;

/** The official client, through a `switchboard-hub mcp` under a session, as an agent's would be. */
async function connectAs(world: World, { terminal }: StandInClaude) {
  const ends = pipeUnder(world, terminal);
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(new StdioServerTransport(...ends));
  async function call(name: string, input: Record<string, unknown> = {}) {
    const { content, isError } = await client.callTool({ name, arguments: input });
    const text = content[0]?.type === 'text' ? content[0].text : '';
    if (isError) throw new Error(text);
    return JSON.parse(text);
  }
  async function close() {
    await client.close();
    for (const end of ends) end.destroy();
  }
  return { call, close, ping: () => client.ping(), address: (await call('agent_sessions')).you as string };
}

/** Half are the reader's past, and half wait for the person. Each has its event. */
function fill(world: World, reader: string, sender: string): void {
  const store = new Store(join(world.home, '.local/state/switchboard/hub/hub.db'));
  const [mailbox, journal] = [new Mailbox(store), new Journal(store, Date.now())];
  const common = { conversation: null, sender, sender_kind: 'session', sender_label: 'old', timing: 'idle' } as const;
  store.transaction(() => {
    for (let index = 0; index < STORED; index++) {
      const recipient = index % 2 ? reader : 'person';
      const message = mailbox.add({ ...common, recipient, hops: 1, text: 'word '.repeat(100) });
      journal.append({ type: 'message.received', address: recipient, message, from: sender }, recipient);
    }
    mailbox.mark(mailbox.inState('waiting', reader, STORED), 'pulled');
  });
  store.close();
}

export async function* messages({ world }: Stage): AsyncGenerator<Figure> {
  const sessions = [await StandInClaude.launch(world), await StandInClaude.launch(world)] as const;
  for (const claude of sessions) {
    claude.log({ type: 'assistant', message: { role: 'assistant', content: 'word '.repeat(400) } });
    claude.record({ status: 'busy' });
  }
  for (const stored of [0, STORED]) {
    const hub = await world.startServer('switchboard-hub', ['serve'], {});
    const [sender, reader] = [await connectAs(world, sessions[0]), await connectAs(world, sessions[1])];
    const { address } = reader;
    const suffix = `, ${stored.toLocaleString('en')} stored`;
    const timeOf = (act: () => Promise<unknown>) => sample(SAMPLES, () => timed(act));
    yield ms(`Floor: an MCP ping${suffix}`, await timeOf(sender.ping));
    const beforeReads = cpuMsOf(hub.pid);
    yield ms(`\`agent_sessions\`${suffix}`, await timeOf(() => sender.call('agent_sessions')));
    yield ms(`\`agent_state\`${suffix}`, await timeOf(() => sender.call('agent_state', { address })));
    yield ms(`\`agent_read\`${suffix}`, await timeOf(() => sender.call('agent_read', { address })));
    yield ms(`\`events_watch\`${suffix}`, await timeOf(() => reader.call('events_watch')));
    yield ms(`An empty \`agent_inbox\`${suffix}`, await timeOf(() => reader.call('agent_inbox')));
    const beforeMessages = cpuMsOf(hub.pid);
    yield ms(`The hub's CPU for one read${suffix}`, [(beforeMessages - beforeReads) / (5 * SAMPLES)]);
    const arrivals = await sample(SAMPLES, async (index) => {
      const waiting = reader.call('agent_inbox', { timeoutMs: 10_000 });
      await sleep(20);
      const start = performance.now();
      const sent = sender.call('agent_send', { to: address, text: `message ${index}` });
      const { messages } = await waiting;
      const elapsed = performance.now() - start;
      if (messages[0]?.text !== `message ${index}`) throw new Error(`message ${index} did not arrive`);
      await sent;
      return elapsed;
    });
    yield ms(`Message to a waiting reader${suffix}`, arrivals);
    yield ms(`The hub's CPU for one message${suffix}`, [(cpuMsOf(hub.pid) - beforeMessages) / SAMPLES]);
    if (stored > 0) {
      await sleep(IDLE_MS);
      const before = cpuMsOf(hub.pid);
      await sleep(IDLE_MS);
      yield { name: "The hub's idle CPU", unit: 'ms/min', samples: [((cpuMsOf(hub.pid) - before) * 60_000) / IDLE_MS] };
      yield { name: "The hub's RSS", unit: 'MB', samples: [rssMegabytes(hub.pid)] };
    }
    await Promise.all([sender.close(), reader.close()]);
    await hub.stop();
    if (stored === 0) fill(world, address, sender.address);
  }
  for (const claude of sessions) {
    claude.kill();
    await world.gone(claude.pid);
  }
}
