import { expect } from 'vitest';
import { mcpByToken } from '../../support/mcp.ts';
import { commits, OTHER_PROVIDER, runTest as test } from '../../support/runs.ts';

test('a token proposes nothing for a run outside its grant', async ({ shop }) => {
  await shop.hub.stop();
  await shop.startHub(['--port', '0']);
  const { id, provider } = await shop.launch('Hidden', commits('a'));
  await shop.run(id, 'gate');
  const [insider, outsider] = [await mcpByToken(shop.hub, [provider]), await mcpByToken(shop.hub, [OTHER_PROVIDER])];
  const input = { run: id, why: 'It is time' };
  for (const verb of ['approve', 'reject', 'sync', 'stop', 'continue', 'retry'])
    await expect(outsider.call(`propose_run_${verb}`, input), verb).rejects.toMatchObject({ code: 'FORBIDDEN' });
  expect(await insider.call('propose_run_reject', input)).toMatchObject({ state: 'open' });
});
