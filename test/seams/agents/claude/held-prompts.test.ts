import { expect, test, vi } from 'vitest';
import { ClaudeRig } from '../../../support/claude-rig.ts';

vi.mock('../../../../src/seams/process/inotify.ts', { spy: true });

const read = (file_path, fields = {}) => ({ tool_name: 'Read', tool_input: { file_path }, ...fields });
const hold = () => ({ abandoned: new AbortController().signal, release() {} });

function waitingOn(...requests) {
  const rig = new ClaudeRig();
  rig.record('waiting', { entrypoint: 'cli' });
  for (const request of requests) {
    if (request.agent_id) rig.meta(request.agent_id, { requestShape: 'foreground', spawnDepth: 1 });
    rig.hook('PermissionRequest', request, hold);
  }
  return rig;
}

test.for([
  ['/a', '/b'],
  ['/b', '/a'],
])('of two calls in one message, when the terminal allows %s only %s stays on offer', ([allowed, left]) => {
  const rig = waitingOn(read('/a'), read('/b'));
  rig.hook('PostToolUse', read(allowed));
  expect(rig.offers.map(({ text }) => text)).toEqual([`file_path: ${left}`]);
});

test('an allowed child stops waiting at once, though another dialog keeps the session red', async () => {
  const rig = waitingOn(read('/a', { agent_id: 'one' }), read('/b', { agent_id: 'two' }));
  await rig.offers[0]?.answer({ kind: 'allow' });
  expect(rig.row).toMatchObject({ status: 'permission', claude: { pending_writers: ['two'] } });
  expect(rig.offers).toMatchObject([{ writer: 'two' }]);
});

test("a child's denial beside another dialog counts only if its transcript shows it", async () => {
  const rig = waitingOn(read('/a', { agent_id: 'one' }), read('/b', { agent_id: 'two' }));
  const result = (content) => ({
    type: 'user',
    message: { content: [{ type: 'tool_result', tool_use_id: 'call', is_error: true, content }] },
  });
  const answers = Promise.allSettled(rig.offers.map((offer) => offer.answer({ kind: 'deny', message: 'Not "now"' })));
  rig.log(result('No such file'), { child: 'one' });
  rig.log(result('Not "now"'), { child: 'two' });
  rig.wait(4000);
  expect((await answers).map(({ status }) => status)).toEqual(['rejected', 'fulfilled']);
});
