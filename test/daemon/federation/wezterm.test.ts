import { expect } from 'vitest';
import { jump, SILENT_SUCCESS } from '../../support/navigation.ts';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { remoteRow, STARTED_AT, StandInHost, untilListed } from '../../support/stand-in-host.ts';
import { staged } from '../../support/terminal-conformance.ts';
import { WeztermStage } from '../../support/terminal-stand-ins.ts';
import { count, test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';

const bindingOf = (pid, fields = {}) => JSON.stringify({ v: 1, host: 'box', pid, started_at: STARTED_AT, ...fields });

test('sessions name themselves to their terminals once another host has asked', async ({ world, daemon: _ }) => {
  const early = await StandInClaude.launch(world);
  await world.row(early.pid);
  expect(early.terminal.output).not.toContain('1337');
  world.spawn('switchboard-ctl', ['remote-stream']);
  const announced = async ({ terminal }) => {
    const pattern =
      /\]1337;SetUserVar=SWITCHBOARD_SESSION=\p{Cc}{2}\]1337;SetUserVar=SWITCHBOARD_SESSION=([\w+/=]+)\p{Cc}/u;
    return JSON.parse(atob((await until(() => pattern.exec(terminal.output)))[1]));
  };
  await announced(early);
  const late = await StandInClaude.launch(world);
  const { hostname: host, pid, started_at } = await untilListed(world, { pid: late.pid });
  expect(await announced(late)).toEqual({ v: 1, host, pid, started_at });
  expect(count(early.terminal.output, '1337')).toBe(2);
  world.spawn('switchboard-ctl', ['remote-stream']);
  await until(() => count(early.terminal.output, '1337') === 4);
});

test('a bound pane is jumped to, while it is the only one', async ({ world }) => {
  const stage = await staged(new WeztermStage(world, true));
  for (let pane = 0; pane < 3; pane++) await stage.launch(world.write('shell', '#!/bin/sh\nexec sleep 600\n', 0o755));
  const box = new StandInHost(world, 'box');
  await world.startDaemon(box.flags);
  const gui = `${stage.host.pid}`;
  // Before its frame.
  expect(await world.ctl('pane-bind', bindingOf(7), gui, '0', '0')).toEqual(SILENT_SUCCESS);
  await world.ctl('pane-bind', bindingOf(8, { started_at: '2026-03-01T10:00:00.123Z' }), gui, '0', '1');
  await box.send(remoteRow(7, { status: 'permission' }), remoteRow(8));
  await untilListed(world, { pid: 7, navigable: true, focused: false, local_workspace: 1 });
  expect((await untilListed(world, { pid: 8 })).observe_only).toContain('no wezterm pane is bound');
  expect((await world.ctl('pick')).stdout).toBe(`host:box:pid:7:started:${STARTED_AT}\t  box:app\tws 1\t/srv/app\n`);

  await world.ctl('pane-state', gui, '0', '1', 'false');
  await jump(world, 'attention');
  expect([stage.windows[0].front.index, await stage.compositor.focusedAddress()]).toEqual([
    0,
    stage.windows[0].address,
  ]);
  await untilListed(world, { pid: 7, focused: true });
  await world.ctl('pane-state', gui, '0', '1', 'true');
  await untilListed(world, { pid: 7, focused: false });

  await world.ctl('pane-bind', bindingOf(7), gui, '1', '2');
  await untilListed(world, { pid: 7, navigable: undefined, observe_only: 'several wezterm panes are bound to it' });
  await world.ctl('pane-bind', bindingOf(8), gui, '1', '2');
  await untilListed(world, { pid: 7, navigable: true });

  // Through NAT, until that login ends.
  const login = { connection: '192.0.2.1 40000 192.0.2.2 22', terminal: '1', showing: true };
  await box.send(remoteRow(7), remoteRow(8, { model: 'm', ssh_logins: [login] }));
  await untilListed(world, { pid: 8, model: 'm', navigable: true });
  await box.send(remoteRow(7), remoteRow(8, { ssh_logins: [] }));
  await untilListed(world, { pid: 8, navigable: undefined, observe_only: 'no SSH login shows it' });

  expect((await world.ctl('pane-bind', bindingOf(7, { extra: 1 }), gui, '0', '0')).stderr).toContain(
    'exactly the keys',
  );
  expect((await world.ctl('pane-state', gui, '0', 'x', 'true')).code).toBe(2);
  process.kill(stage.host.pid, 'SIGKILL');
  await untilListed(world, { pid: 7, navigable: undefined });
});
