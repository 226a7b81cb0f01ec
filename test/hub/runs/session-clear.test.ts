import { expect } from 'vitest';
import { mcpAsSession } from '../../support/mcp.ts';
import { runTest } from '../../support/runs.ts';
import { STAND_IN_PROVIDER, scripted } from '../../support/workers.ts';

runTest(
  'an idle worker is cleared unless it has spoken since, and a session says where it can be',
  async ({ world, shop }) => {
    const session = await mcpAsSession(world);
    const prompt = scripted({ recall: true });
    const { worker } = await session.call('agent_ask', { to: STAND_IN_PROVIDER, prompt });
    const recall = async () => (await session.call('agent_ask', { to: worker, prompt })).text;
    const propose = (agent) => session.call('propose_session_clear', { agent, why: 'It is full' });
    const { id } = await propose(worker);
    expect(await recall()).toBe('1 earlier');
    await expect(shop.hub.call('card_press', { id })).rejects.toThrow('stale');
    await propose(worker);
    await shop.press('session_clear');
    expect(await recall()).toBe('0 earlier');

    const { sessions } = await shop.hub.call('agent_sessions');
    await expect(propose(sessions.find(({ kind }) => kind === 'session').address)).rejects.toThrow(
      'only in its own terminal',
    );
    await expect(propose((await shop.launch('Busy', { hang: true })).worker)).rejects.toThrow('mid-turn');
  },
);
