import { describe, expect } from 'vitest';
import { startHub } from '../../support/hub.ts';
import { ERAS, mcpAsSession, mcpByToken } from '../../support/mcp.ts';
import { live } from '../../support/test.ts';

const WAYS = {
  stdio: (world, _hub, era) => mcpAsSession(world, { era }),
  http: (_world, hub, era) => mcpByToken(hub, ['claude'], { era }),
};

describe.each(ERAS.flatMap((era) => Object.keys(WAYS).map((way) => [era, way])))('the %s era over %s', (era, way) => {
  live('lists the chores as tools, runs them, and gives each error its code', async ({ world }) => {
    const { client, call } = await WAYS[way](world, await startHub(world, ['--port', '0']), era);
    expect(client.getNegotiatedProtocolVersion()).toBe(era === 'modern' ? '2026-07-28' : '2025-11-25');

    const tools = Object.fromEntries((await client.listTools()).tools.map((tool) => [tool.name, tool]));
    expect(tools.cards_list.annotations).toEqual({ readOnlyHint: true });
    expect(Object.keys(tools).filter((name) => /^(token_|card_press)/.test(name))).toEqual([]);
    for (const { annotations, inputSchema } of Object.values(tools)) {
      expect('requestId' in (inputSchema.properties ?? {})).toBe(!annotations?.readOnlyHint);
    }
    expect(JSON.stringify(tools).length / Object.keys(tools).length).toBeLessThan(420);

    expect(await call('cards_list')).toBeTruthy();
    await expect(call('cards_list', { colour: 'red' })).rejects.toMatchObject({ code: 'BAD_INPUT' });
    await expect(call('token_list')).rejects.toThrow('not found');
  });
});
