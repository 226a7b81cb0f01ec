import { PassThrough } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { acp } from '../../../src/hub/workers/drivers/acp.ts';
import { claude } from '../../../src/hub/workers/drivers/claude.ts';
import { codex } from '../../../src/hub/workers/drivers/codex.ts';
import { pi } from '../../../src/hub/workers/drivers/pi.ts';
import { RunningTotals } from '../../../src/hub/workers/drivers/running-totals.ts';
import { readConfig } from '../../../src/protocol/config.ts';
import { test as worldTest } from '../../support/test.ts';
import { listening } from './listener.ts';

const word = fc.constantFrom(
  ...`assistant result control_request can_use_tool system response message_end extension_ui_request select confirm
  session/update session/request_permission tool_call usage_update agent_message_chunk item/started item/completed
  turn/completed item/commandExecution/requestApproval item/fileChange/requestApproval mcpServer/elicitation/request`.split(
    /\s+/,
  ),
);
const key = fc.constantFrom(
  ...`type method id params message content request request_id subtype update sessionUpdate toolCall options item turn
  error data input modelUsage command role tokenUsage rateLimits`.split(/\s+/),
);
const { value: nearMiss } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    word,
    fc.jsonValue({ maxDepth: 1 }),
    fc.array(tie('value'), { maxLength: 2 }),
    fc.dictionary(key, tie('value')),
  ),
}));
const line = fc
  .tuple(word, fc.dictionary(key, nearMiss), fc.boolean())
  .map(([kind, fields, isRpc]) =>
    JSON.stringify(isRpc ? { ...fields, method: kind, params: fields } : { ...fields, type: kind }),
  );

test.for(Object.entries({ acp, claude, codex, pi }))(
  '%s survives any output, and allows nothing by itself',
  ([, driver]) => {
    fc.assert(
      fc.property(fc.array(fc.oneof(line, fc.string())), (lines) => {
        const pipes = { stdin: new PassThrough(), stdout: new PassThrough() };
        const listener = listening();
        void driver.open(pipes, { cwd: '/', environment: {} }, listener);
        pipes.stdout.emit('data', Buffer.from(`${lines.join('\n')}\n`));
        expect(`${pipes.stdin.read()}`).not.toMatch(/"(behavior|decision|optionId|confirmed|action)"/);
        for (const [text] of listener.said.mock.calls) expect(text).toBeTypeOf('string');
      }),
    );
  },
);

test('the parts of a running total add up to it', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(1e6)), (parts) => {
      const totals = new RunningTotals();
      let sum = 0;
      for (const part of parts) {
        sum += part;
        const added = totals.since('one', { identity: {}, usage: { input_tokens: sum }, reportedUsd: sum });
        expect([added.usage.input_tokens, added.reportedUsd]).toEqual([part, part]);
      }
    }),
  );
});

worldTest.for([
  [{ max: -1 }, 'workers.max must be a whole number from 0 to 100'],
  [{ idle: '1000h' }, 'workers.idle must be more than zero'],
  [{ idle: 30 }, 'workers.idle must be a duration'],
  [{ onwards: true }, 'workers.onwards is not a setting'],
  [{ folders: ['code'] }, 'workers.folders.0 must be a path that starts with'],
  [{ env: ['A=1'] }, 'workers.env must be an object'],
  [{ providers: { goose: { comand: ['goose'] } } }, 'workers.providers.goose.comand is not a setting'],
  [{ providers: { goose: { command: 'goose acp' } } }, 'workers.providers.goose.command must be a list'],
  [{ providers: { goose: ['goose'] } }, 'workers.providers.goose must be an object'],
  [{ providers: { Goose: {} } }, 'workers.providers.Goose must be named with'],
])('the settings %j are refused, and then allow no worker', async ([workers, problem], { world }) => {
  const { config, problems } = await readConfig(world.write('config.json', JSON.stringify({ workers })));
  expect([problems, config.workers.max]).toEqual([[expect.stringContaining(problem)], 0]);
});
