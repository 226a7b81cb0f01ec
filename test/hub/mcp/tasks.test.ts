import { TasksClientExtension } from '@modelcontextprotocol/client/ext/tasks';
import { expect } from 'vitest';
import { startHub } from '../../support/hub.ts';
import { ERAS, mcpAsAgent, mcpAsSession, mcpByToken } from '../../support/mcp.ts';
import { configureProviders, heldCall } from '../../support/provider.ts';
import { live } from '../../support/test.ts';
import { until } from '../../support/wait.ts';

async function withTasks(connect) {
  const tasks = new TasksClientExtension();
  const mcp = await connect({ era: 'modern', extensions: [tasks], capabilities: { elicitation: { form: {} } } });
  return {
    ...mcp,
    tasks,
    async begin(input, name = 'provider_call') {
      const { task, result } = await tasks.callTool({ name, arguments: input });
      expect(result).toBeUndefined();
      return task.taskId;
    },
    end: (id) => tasks.waitFor(id, { pollIntervalMs: 10 }),
  };
}

live(
  "a long call is its caller's task, whose result outlasts the hub; one cut off stays unknown",
  async ({ world }) => {
    configureProviders(world);
    const hub = await startHub(world, ['--port', '0']);
    const mine = await withTasks((options) => mcpAsSession(world, options));
    const other = await withTasks((options) => mcpByToken(hub, ['shop'], options));
    const [finished, cut] = [heldCall(world, 'finished'), heldCall(world, 'cut')];
    const ids = [await mine.begin(finished.input), await mine.begin(cut.input)];
    expect(await mine.tasks.get(ids[0])).toMatchObject({ status: 'working' });
    finished.release();
    const done = { status: 'completed', result: { content: [{ text: 'released' }] } };
    expect(await mine.end(ids[0])).toMatchObject(done);
    for (const id of ids) {
      await expect(other.tasks.get(id)).rejects.toThrow('not found');
      await expect(other.tasks.cancel(id)).rejects.toThrow('not found');
    }

    await cut.begun();
    await hub.stop('SIGKILL');
    expect(await mine.tasks.get(ids[0])).toMatchObject(done);
    expect(JSON.parse((await mine.end(ids[1])).result.content[0].text).code).toBe('OUTCOME_UNKNOWN');
    expect(cut.log().match(/ran/g)).toHaveLength(1);
  },
);

live('a task outlives its HTTP request, asks its question, and can be cancelled', async ({ world }) => {
  configureProviders(world);
  const hub = await startHub(world, ['--port', '0']);
  const { tasks, begin, end } = await withTasks((options) => mcpByToken(hub, ['shop'], options));
  const held = heldCall(world);
  const id = await begin({ ...held.input, arguments: { ...held.input.arguments, thenAsk: true } });
  held.release();
  const { inputRequests } = await until(async () => {
    const task = await tasks.get(id);
    return task.status === 'input_required' && task;
  });
  await tasks.update(id, { [Object.keys(inputRequests)[0]]: { action: 'accept', content: { colour: 'red' } } });
  expect((await end(id)).result.content[0].text).toBe('accept red');

  const dropped = heldCall(world, 'dropped');
  const droppedId = await begin(dropped.input);
  await dropped.begun();
  await tasks.cancel(droppedId);
  await until(() => dropped.log().includes('cancelled'));
  expect(await tasks.get(droppedId)).toMatchObject({ status: 'cancelled' });
});

live('agent_wait is a task, and a short call is not', async ({ world }) => {
  const { tasks, begin, end, claude } = await withTasks((options) => mcpAsSession(world, options));
  const other = await mcpAsSession(world);
  const { address } = await other.call('agent_inbox');
  const id = await begin({ address, until: ['working'] }, 'agent_wait');
  other.claude.prompted();
  expect((await end(id)).result.content[0].text).toContain('working');
  const listed = await tasks.callTool({ name: 'agent_sessions' });
  expect(listed).toMatchObject({
    kind: 'result',
    result: { content: [{ text: expect.stringContaining(`${claude.pid}`) }] },
  });
});

live.for(ERAS)(
  'a %s client with no tasks hears progress, and its cancel reaches the provider',
  async (era, { world }) => {
    configureProviders(world);
    const { client } = await mcpAsAgent(world, { era });
    const held = heldCall(world);
    const [aborter, heard] = [new AbortController(), []];
    const options = { signal: aborter.signal, onprogress: (progress) => heard.push(progress) };
    const call = client.callTool({ name: 'provider_call', arguments: held.input }, options);
    await until(() => heard.length > 0 && held.log());
    aborter.abort();
    await expect(call).rejects.toThrow();
    await until(() => held.log().includes('cancelled'));
  },
);
