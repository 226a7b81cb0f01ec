/** As an ordinary user, beside another. Both exist only as numbers, with a /tmp, /run and /proc of their own. */
import { once } from 'node:events';
import { expect, test } from 'vitest';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { PTY } from '../support/tools.ts';
import { until } from '../support/wait.ts';
import { ConfinedWorld, OTHER_USER, USER } from './support/confined-world.ts';

const SHARED_SOCKET = `/tmp/switchboard-${USER}.sock`;
const NO_RUNTIME = { XDG_RUNTIME_DIR: undefined };

async function answersAPrompt(world) {
  const daemon = await world.startDaemon();
  const claude = await StandInClaude.launch(world);
  claude.prompted();
  await world.shows(claude.pid, 'working');
  claude.record({ status: 'waiting' });
  const held = claude.terminal.run(
    claude
      .hookLine('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'ls' } })
      .replace('hook Permission', 'hook --hold Permission'),
  );
  const prompts = async () => JSON.parse((await world.ctl('prompts', '--json')).stdout);
  const { id } = await until(async () => (await prompts()).find(({ answers }) => answers.length > 0));
  const agent = await StandInClaude.launch(world);
  expect(await agent.terminal.run(`switchboard-ctl answer ${id} allow`)).toBe(1);
  expect(await world.ctl('answer', id, 'allow')).toMatchObject({ code: 0 });
  await held;
  expect(claude.terminal.output).toContain('"allow"');
  claude.kill();
  await world.gone(claude.pid);
  expect((await world.run('claude-tui', ['-once'])).code).toBe(0);
  expect(await world.daemonFaults()).toEqual([]);
  expect(daemon.log()).not.toContain('internal error');
}

test.for(['hidepid=0', 'hidepid=1', 'hidepid=2', 'hidepid=2,subset=pid'])(
  'with /proc mounted %s, sessions show, and a person but no agent can answer',
  async (options) => {
    const world = await ConfinedWorld.ofOrdinaryUser();
    await world.administer(`mount -t proc -o ${options} proc /proc`);
    await answersAPrompt(world);
  },
);

test("another user's agent is no session, and cannot reach the daemon", async () => {
  const world = await ConfinedWorld.ofOrdinaryUser();
  await world.administer(`chmod 755 ${world.home}`);
  await world.startDaemon([], NO_RUNTIME);
  const theirs = world.spawn(PTY, ['80', '24', 'claude'], { uid: OTHER_USER });
  await once(theirs.stdout, 'data');
  const ours = await StandInClaude.launch(world);
  await world.row(ours.pid);
  expect(world.pids()).toEqual([ours.pid]);
  expect(await world.run('switchboard-ctl', ['-socket', SHARED_SOCKET, 'list'], { uid: OTHER_USER })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('belongs to another user'),
  });
});

test("another user's socket at our path hears nothing, and is left alone", async () => {
  const world = await ConfinedWorld.ofOrdinaryUser();
  await world.administer(`chmod 755 ${world.home}`);
  const script = `process.umask(0); require('net').createServer((s) => s.pipe(process.stderr))
    .listen('${SHARED_SOCKET}', console.log)`;
  const listener = world.spawn('node', ['-e', script], { uid: OTHER_USER });
  let heard = '';
  listener.stderr.on('data', (text) => {
    heard += text;
  });
  await once(listener.stdout, 'data');
  const refused = { code: 1, stderr: expect.stringContaining(`${SHARED_SOCKET} belongs to another user`) };
  const hook = { env: NO_RUNTIME, input: '{"prompt":"private"}' };
  expect(await world.run('switchboard-ctl', ['hook', 'Stop'], hook)).toEqual({ code: 0, stdout: '', stderr: '' });
  expect(await world.run('switchboard-ctl', ['list'], { env: NO_RUNTIME })).toMatchObject(refused);
  expect(await world.run('switchboard', [], { env: NO_RUNTIME })).toMatchObject(refused);
  expect([heard, await world.administer(`stat -c %u ${SHARED_SOCKET}`)]).toEqual(['', `${OTHER_USER}\n`]);
});

test.for(['unset', "another user's"])('with XDG_RUNTIME_DIR %s, all meet in /tmp', async (kind) => {
  const world = await ConfinedWorld.ofOrdinaryUser();
  await world.administer(`install -d -m 700 -o ${OTHER_USER} /run/user/${OTHER_USER}`);
  world.env.XDG_RUNTIME_DIR = kind === 'unset' ? undefined : `/run/user/${OTHER_USER}`;
  await answersAPrompt(world);
  expect(await world.administer(`stat -c '%u %a' ${SHARED_SOCKET}`)).toBe(`${USER} 600\n`);
  expect((await world.ctl('doctor')).stdout).toMatch(/note +XDG_RUNTIME_DIR/);
});

test("with no XDG_RUNTIME_DIR, as under cron, clients still find the desktop's daemon", async () => {
  const world = await ConfinedWorld.ofOrdinaryUser();
  await world.administer(`install -d -m 700 -o ${USER} /run/user/${USER}`);
  await world.startDaemon([], { XDG_RUNTIME_DIR: `/run/user/${USER}` });
  world.env.XDG_RUNTIME_DIR = undefined;
  const claude = await StandInClaude.launch(world);
  await claude.hook('UserPromptSubmit');
  await world.row(claude.pid, { status: 'working' });
  expect((await world.run('claude-tui', ['-once'])).stdout).toContain('working');
  expect((await world.run('switchboard')).stderr).toContain('another daemon is already running');
});

test('an XDG_RUNTIME_DIR that cannot be made is named, with the way out', async () => {
  const world = await ConfinedWorld.ofOrdinaryUser();
  await world.administer('chmod 755 /run');
  expect(await world.run('switchboard', [], { env: { XDG_RUNTIME_DIR: '/run/user/gone' } })).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/permission denied.*\/run\/user.*point XDG_RUNTIME_DIR or -socket/),
  });
});

test('a cache folder that sudo has left to root stops only state.json', async () => {
  const world = await ConfinedWorld.ofOrdinaryUser();
  await world.administer(
    `cd ${world.home}; mkdir -p .cache/switchboard; cd .cache/switchboard; touch .state.json.lock`,
  );
  await world.startDaemon();
  const claude = await StandInClaude.launch(world);
  await world.shows(claude.pid, 'unknown');
  expect(await world.daemonFaults()).toEqual([expect.stringContaining('permission denied')]);
});
