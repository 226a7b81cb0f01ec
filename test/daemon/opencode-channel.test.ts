/** The built plugin in a process of its own, with a stand-in for OpenCode's client, against the real daemon. */
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { NO_BACKSTOP, test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';
import { until } from '../support/wait.ts';

const PLUGIN = join(ROOT, 'dist/integrations/opencode/switchboard.js');
/** Each line of its input names a file that holds an event. It logs API calls, and fails them while `refuse` exists. */
const HOST = `import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { createInterface } from 'node:readline';
const here = (name) => new URL(name, import.meta.url);
async function request({ url, body }) {
  if (existsSync(here('refuse'))) return { response: { ok: false, status: 500 } };
  appendFileSync(here('calls'), url + ' ' + JSON.stringify(body) + '\\n');
  await hooks.event({ event: { type: 'permission.replied', properties: { sessionID: 's', requestID: url.split('/')[2] } } });
  return { data: true, response: { ok: true, status: 200 } };
}
const hooks = await (await import(${JSON.stringify(PLUGIN)})).Switchboard({ client: { _client: { request } } });
console.log('<pid ' + process.pid + '>');
for await (const name of createInterface({ input: process.stdin })) {
  await hooks.event({ event: JSON.parse(readFileSync(here(name))) });
  console.log('<taken>');
}`;

async function launch(world) {
  world.write('host/package.json', '{ "type": "module" }');
  const callsPath = world.write('host/calls', '');
  const terminal = world.terminal();
  const pid = await terminal.launch(`node ${world.write('host/opencode', HOST)}`);
  const prompts = async () => JSON.parse((await world.ctl('prompts', '--json')).stdout);
  const listed = () => until(async () => (await prompts())[0]);
  async function ask(id, command) {
    const properties = { sessionID: 's', id, permission: 'bash', metadata: { command } };
    world.write('host/event', JSON.stringify({ type: 'permission.asked', properties }));
    await terminal.enter('event', /<taken>/);
    return listed();
  }
  return { pid, terminal, ask, listed, prompts, calls: () => readFileSync(callsPath, 'utf8') };
}

test('an answer is given once, is not repeated for a new daemon, and leaves no content behind', async ({ world }) => {
  world.write('.config/switchboard/history.json', '{ "enabled": true, "detail": "full" }');
  const daemon = await world.startDaemon(NO_BACKSTOP);
  const { pid, ask, prompts, calls } = await launch(world);
  const first = await ask('one', 'make SECRET');
  expect(first).toMatchObject({ text: 'make SECRET', answers: ['allow', 'deny'] });
  await world.row(pid, { status: 'permission' });
  expect(readFileSync(world.statePath, 'utf8')).not.toContain('SECRET');
  const both = await Promise.all([1, 2].map(() => world.ctl('answer', first.id, 'allow')));
  expect(both.map(({ code }) => code).sort()).toEqual([0, 1]);
  expect(await prompts()).toEqual([]);
  await daemon.stop();

  const written = readdirSync(world.home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.parentPath !== world.path('host'))
    .map(({ parentPath, name }) => join(parentPath, name));
  expect(written.some((path) => /history\/.*jsonl$/.test(path))).toBe(true);
  expect(written.map((path) => readFileSync(path, 'utf8')).join() + daemon.log()).not.toContain('SECRET');

  await world.startDaemon(NO_BACKSTOP);
  const second = await ask('two', 'make more');
  expect((await world.ctl('answer', first.id, 'allow')).code).toBe(1);
  expect((await world.ctl('answer', second.id, 'deny', '--message', 'No')).code).toBe(0);
  expect(calls()).toBe(
    '/permission/one/reply {"reply":"once"}\n/permission/two/reply {"reply":"reject","message":"No"}\n',
  );
});

test('an answer that OpenCode refuses fails, and the prompt is listed under a new id', async ({ world }) => {
  await world.startDaemon(NO_BACKSTOP);
  const { ask, listed } = await launch(world);
  const { id } = await ask('one', 'make');
  world.write('host/refuse', '');
  expect(await world.ctl('answer', id, 'allow')).toMatchObject({ code: 1, stderr: expect.stringContaining('500') });
  const again = await listed();
  expect(again.answers).toEqual(['allow', 'deny']);
  expect(again.id).not.toBe(id);
});

test('a request too large to show whole is left to the terminal', async ({ world }) => {
  await world.startDaemon(NO_BACKSTOP);
  const { ask } = await launch(world);
  const prompt = await ask('one', 'x'.repeat(3 * 1024 * 1024));
  expect([prompt.tool, prompt.text, prompt.answers]).toEqual(['bash', undefined, []]);
});

test('an open poll does not keep the agent alive', async ({ world }) => {
  await world.startDaemon(NO_BACKSTOP);
  const { pid, terminal, ask } = await launch(world);
  expect((await world.ctl('answer', (await ask('one', 'make')).id, 'allow')).code).toBe(0);
  terminal.type('\x04');
  await until(() => !existsSync(`/proc/${pid}`));
  expect(await terminal.run('(exit $?)')).toBe(0);
});
