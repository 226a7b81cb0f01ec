import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { expect, onTestFinished } from 'vitest';
import { jump } from '../support/navigation.ts';
import { untilHost, untilListed, untilUnlisted } from '../support/stand-in-host.ts';
import { openAgents, staged, untilInFront } from '../support/terminal-conformance.ts';
import { history } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { test } from './support/ssh-test.ts';
import { PlainStage, TmuxStage } from './support/terminal-stages.ts';

/** Opens a window or pane with ssh in it, and an agent at the other end. */
async function openRemote(stage, box, name, flags = '', wrap = (script) => script) {
  const { script, started } = box.agent(name);
  const login = stage.world.write(
    `logins/${name}`,
    `#!/bin/sh\necho $$ > $0.pid\nexec ssh -t ${flags} ${box.name} '${wrap(script)}'\n`,
    0o755,
  );
  await stage.open(login, name);
  return started();
}

async function expectJump(stage, agent, ...command) {
  await untilListed(stage.world, { ...agent.row, navigable: true });
  await jump(stage.world, ...(command.length > 0 ? command : ['focus', `box:${agent.pid}`]));
  await untilInFront(stage, agent);
  await untilListed(stage.world, { ...agent.row, focused: true });
}

async function expectObserveOnly(stage, agent, words) {
  await until(async () => (await untilListed(stage.world, agent.row)).observe_only?.includes(words));
  const before = await stage.frontTitle();
  expect(await stage.world.ctl('focus', `box:${agent.pid}`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(words),
  });
  expect((await stage.world.ctl('pick')).stdout).not.toContain(`host:box:pid:${agent.pid}:`);
  expect(await stage.frontTitle()).toBe(before);
}

test('W10: on sway, a remote session opened by ssh in foot is focused, and has the local workspace', async ({
  world,
  host,
}) => {
  const [box, stage] = [await host('box'), await staged(new PlainStage(world, 'sway'))];
  await world.startDaemon(['-remote', 'box']);
  const [local] = await openAgents(world, stage, 'local');
  const [alpha, beta] = [await openRemote(stage, box, 'alpha'), await openRemote(stage, box, 'beta')];
  await stage.desktop.moveToWorkspace((await stage.desktop.window('alpha')).id, 4);
  await untilListed(world, { ...alpha.row, local_workspace: 4, focused: false });
  await expectJump(stage, alpha);
  await expectJump(stage, { ...local, row: { pid: local.pid, remote: undefined } }, 'cycle', 'next');
  await expectJump(stage, beta, 'cycle', 'next');

  alpha.record({ status: 'busy' });
  await untilListed(world, { ...alpha.row, status: 'working' });
  alpha.record({ status: 'idle' });
  await untilListed(world, { ...alpha.row, status: 'idle', unseen: true });
  await expectJump(stage, alpha, 'attention');
  await untilListed(world, { ...alpha.row, unseen: undefined });
  await stage.lookAway();
  await untilUnlisted(world, { focused: true });

  await box.stopDaemon();
  await untilHost(world, 'box', 'no_daemon');
  await jump(world, 'cycle', 'prev');
  await untilInFront(stage, local);
});

test('an ssh in a local tmux has its pane selected, over IPv4 and IPv6', async ({ world, host }) => {
  const [box, stage] = [await host('box'), await staged(new TmuxStage(world, 'sway'))];
  const [alpha, beta] = [
    await openRemote(stage, box, 'alpha'),
    await openRemote(stage, box, 'beta', await box.addIpv6()),
  ];
  await stage.lookAway();
  await world.startDaemon(['-remote', 'box']);
  await expectJump(stage, alpha);
  await expectJump(stage, beta);
  await untilListed(world, { ...alpha.row, focused: false });
});

test("a session in a remote tmux is found by its client's login, not the one that started it", async ({
  world,
  host,
}) => {
  const [box, stage] = [await host('box'), await staged(new PlainStage(world, 'sway'))];
  const config = box.world.write('tmux.conf', 'set -g set-titles on\nset -g set-titles-string "#T"\n');
  const tmux = ['/usr/bin/tmux', '-f', config, '-S', box.world.path('tmux.sock')];
  await world.startDaemon(['-remote', 'box']);
  const alpha = await openRemote(
    stage,
    box,
    'alpha',
    '',
    (script) => `${tmux.join(' ')} new-session ${script}; printf "\\033]2;left\\007"; read line`,
  );
  await stage.lookAway();
  await expectJump(stage, alpha);

  await box.run(...tmux, 'detach-client', '-s', '0');
  await stage.desktop.window('left');
  await expectObserveOnly(stage, alpha, 'no SSH login shows it');

  stage.openPlain('ssh', '-t', 'box', ...tmux, 'attach');
  await untilInFront(stage, alpha);
  await stage.bringToFront({ name: 'left' });
  await expectJump(stage, alpha);
  await box.run(...tmux, 'new-window', 'read line');
  await untilListed(world, { ...alpha.row, focused: false, navigable: true });
});

test('NAT and a jump host leave a row observe-only, and it says why', async ({ world, host }) => {
  const [box, stage] = [await host('box'), await staged(new PlainStage(world, 'sway'))];
  // Like a NAT, it gives the connection another address and port.
  const translator = createServer((inner) => {
    const outer = connect(22, box.address);
    for (const socket of [inner, outer]) socket.on('error', () => {});
    inner.pipe(outer).pipe(inner);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void translator.close());
  await once(translator, 'listening');
  await world.startDaemon(['-remote', 'box']);
  const translated = `-o HostName=127.0.0.1 -o HostKeyAlias=${box.address} -p ${translator.address().port}`;
  const agents = [await openRemote(stage, box, 'natted', translated), await openRemote(stage, box, 'jumped', '-J box')];
  await stage.lookAway();
  for (const agent of agents) await expectObserveOnly(stage, agent, 'NAT or a jump host');
});

test.for(['yes', 'no'])(
  'a shared connection is followed only while it is plain (ControlPersist %s)',
  async (persist, { world, host }) => {
    const [box, stage] = [await host('box'), await staged(new PlainStage(world, 'sway'))];
    const shared = `-o ControlMaster=auto -o ControlPersist=${persist} -S ${world.path('master')}`;
    const first = await world.startDaemon(['-remote', 'box']);
    const alpha = await openRemote(stage, box, 'alpha', shared);
    await untilListed(world, { ...alpha.row, navigable: true });
    const beta = await openRemote(stage, box, 'beta', shared);
    await expectObserveOnly(stage, beta, '2 ssh clients share its connection');
    await expectJump(stage, alpha);

    // A daemon that finds both there cannot tell them apart. Its own link shares the connection too.
    await first.stop();
    world.write(
      '.local/bin/ssh',
      `#!/bin/sh\nexec /usr/bin/ssh -F ${world.path('ssh/config')} -S ${world.path('master')} "$@"\n`,
    );
    await world.startDaemon(['-remote', 'box']);
    await expectObserveOnly(stage, alpha, '2 ssh clients share its connection');
    await beta.kill();
    await stage.lookAway();
    await expectJump(stage, alpha);
  },
);

test('an agent that outlives its login is not taken for the login that still shares the connection', async ({
  world,
  host,
}) => {
  const [box, stage] = [await host('box'), await staged(new PlainStage(world, 'sway'))];
  const shared = `-o ControlMaster=auto -o ControlPersist=yes -S ${world.path('master')}`;
  const outliving = (script) => `trap "" HUP; /usr/bin/mkfifo input; ${script} <>input`;
  const alpha = await openRemote(stage, box, 'alpha', shared, outliving);
  const beta = await openRemote(stage, box, 'beta', shared);
  await world.startDaemon(['-remote', 'box']);
  await expectObserveOnly(stage, alpha, '2 ssh clients share its connection');
  const seen = await history(world, (rows) => rows.some((row) => row.pid === alpha.pid && row.navigable), '-all');
  process.kill(Number(readFileSync(world.path('logins/alpha.pid'), 'utf8')), 'SIGKILL');
  await expectJump(stage, beta);
  await expectObserveOnly(stage, alpha, 'no SSH login shows it');
  expect(await seen()).toEqual([false]);
});
