import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { rowsNow } from '../../support/navigation.ts';
import { configure, workerIn } from '../../support/notifications.ts';
import { EmulatedScreen } from '../../support/screen.ts';
import { SocketClient } from '../../support/socket-client.ts';
import { entries } from '../../support/stand-in-claude.ts';
import { frameOf, remoteRow, STARTED_AT, StandInHost, untilListed } from '../../support/stand-in-host.ts';
import { history, test } from '../../support/test.ts';
import { ROOT } from '../../support/tools.ts';
import { until } from '../../support/wait.ts';

/** A remote row that copies a local one: its pid, its start, its folder and its transcript. */
async function twins(world) {
  const box = new StandInHost(world, 'box');
  await world.startDaemon(box.flags);
  const claude = await workerIn(world, 'project');
  claude.log({ type: 'assistant', message: { role: 'assistant', content: 'Done.' } });
  claude.log(entries.toolUse('call', 'Bash', { command: 'local-secret' }));
  await claude.hook('PermissionRequest', {
    tool_name: 'Bash',
    tool_input: { command: 'local-secret' },
    tool_use_id: 'call',
  });
  claude.record({ status: 'waiting', name: 'mine' });
  const local = await world.row(claude.pid, { resolved_name: 'mine', status: 'permission' });
  world.write(
    '.config/switchboard/projects.json',
    JSON.stringify({ projects: { [claude.cwd]: { canonical: 'here' } } }),
  );
  const hyprland = { address: '0x1', workspace: '9', workspace_id: 9, monitor: '' };
  const itsOwn = { hyprland, focused: true, navigable: true, local_workspace: 9, worker: 'worker:1' };
  await box.send({ ...local, resolved_name: 'theirs', ...itsOwn });
  return { box, claude, local, remote: await untilListed(world, { hostname: 'box' }) };
}

test('W10: a remote row with a local pid is never taken for the local session', async ({ world }) => {
  const { claude, remote } = await twins(world);
  expect(remote).toMatchObject({ remote: true, resolved_name: 'theirs', focused: false, status: 'permission' });
  expect(JSON.stringify(remote)).not.toMatch(/birth|transcript"|hyprland|navigable|local_workspace|"worker"/);
  const selector = `box:${claude.pid}`;
  for (const [args, words] of [
    [['read', selector], 'is on box'],
    [['send', selector, 'hello'], 'is on box'],
    [['explain', '--pid', `${claude.pid}`, '--host', 'box'], 'only for this host'],
    [['focus', selector], 'on box is observe-only: '],
    [['focus', `host:box:pid:${claude.pid}:started:${STARTED_AT}`], 'no session matches'],
    [['focus', `pid:${claude.pid}`], 'on several hosts'],
  ]) {
    expect(await world.ctl(...args)).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
  }
  expect(
    (await world.ctl('read', `${(await untilListed(world, { remote: undefined })).hostname}:${claude.pid}`)).stdout,
  ).toContain('Done.');
  const bar = world.spawn('switchboard-polybar');
  const [line] = await bar.stdout.take(1).toArray();
  expect(`${line}`).toMatch(/here-mine.*box:project-theirs/);
});

test('W10: the live list shows no local prompt or reply under a remote row', async ({ world }) => {
  await twins(world);
  const terminal = world.terminal();
  const screen = new EmulatedScreen(terminal);
  terminal.type('claude-tui\n');
  await screen.shows(/local-secret/);
  terminal.type('j');
  await screen.shows(/❯.*box:theirs[\s\S]*observe only: its host does not say/);
  expect(screen.text()).not.toMatch(/local-secret|Done\./);
});

test('state.json, `subscribe` and the frames stay host-local', async ({ world }) => {
  const { box, claude, local } = await twins(world);
  const seen = await history(world, (rows) => rows.map((row) => row.resolved_name).join());
  const written = statSync(world.statePath).mtimeMs;
  await box.send(remoteRow(1), remoteRow(2));
  await untilListed(world, { hostname: 'box', pid: 2 });
  expect([await seen(), world.pids(), statSync(world.statePath).mtimeMs]).toEqual([['mine'], [claude.pid], written]);
  const stream = world.spawn('switchboard-ctl', ['remote-stream']);
  const frame = JSON.parse((await stream.stdout.take(1).toArray())[0]);
  const { birth: _, ...row } = local;
  expect(frame).toEqual({
    host: (await rowsNow(world)).at(-1).hostname,
    snapshot: { ...world.state(), sessions: [{ ...row, ssh_logins: [] }] },
    sent_at: expect.toSatisfy((time) => time >= local.started_at),
  });
  expect(JSON.stringify(frame)).not.toContain('local-secret');
});

test('rows are in order of age, then pid, then host', async ({ world }) => {
  const [zeta, alpha] = [new StandInHost(world, 'zeta'), new StandInHost(world, 'alpha')];
  await world.startDaemon([...zeta.flags, ...alpha.flags]);
  await zeta.send(remoteRow(2), remoteRow(1), remoteRow(9, { started_at: '2026-03-01T11:00:00+02:00' }));
  await untilListed(world, { hostname: 'zeta' });
  await alpha.send(remoteRow(2));
  await untilListed(world, { hostname: 'alpha' });
  expect((await rowsNow(world)).map((row) => `${row.hostname}:${row.pid}`).join(' ')).toBe(
    'zeta:9 zeta:1 alpha:2 zeta:2',
  );
  expect((await world.ctl('wait', `host:zeta:pid:1:started:${STARTED_AT}`, '--until', 'idle')).stdout).toBe('idle\n');
});

test('W11: subscribers that join during a run of changes never step back', async ({ world }) => {
  const box = new StandInHost(world, 'box');
  await world.startDaemon(box.flags);
  const clients = [];
  for (let step = 1; step <= 30; step++) {
    clients.push(await SocketClient.connect(world.socketPath));
    void box.send(remoteRow(7, { model: `${step}` }));
    clients.at(-1).send({ cmd: 'subscribe-all' });
  }
  for (const client of clients) {
    const steps = () => client.lines().map((line) => Number(JSON.parse(line).snapshot.sessions[0]?.model ?? 0));
    await until(() => steps().at(-1) === 30);
    expect(steps()).toEqual(steps().sort((a, b) => a - b));
  }
});

test("a remote session's news is told, whatever its host's clock says", async ({ world }) => {
  const box = new StandInHost(world, 'box');
  const told = world.write('told', '');
  const command = `echo "$SWITCHBOARD_TITLE|$SWITCHBOARD_BODY|$SWITCHBOARD_SELECTOR|$SWITCHBOARD_PROMPT_ID" >> ${told}`;
  configure(world, { delay: '0s', long_turn: '0s', command });
  await world.startDaemon(box.flags);
  const become = async (status, fields = {}) => {
    await box.send(
      remoteRow(7, { status, status_since: STARTED_AT, ...fields }),
      remoteRow(8, { status: 'permission', status_since: STARTED_AT }),
    );
    return untilListed(world, { pid: 7, status });
  };
  const lines = (count) => until(() => readFileSync(told, 'utf8').split('|\n').length > count);
  await become('working');
  await become('permission', { waiting_for: { kind: 'approval', tool: 'Bash' } });
  await lines(1);
  await become('working');
  expect((await become('idle')).unseen).toBe(true);
  await lines(2);
  await become('limited', { usage_limit: { observed_at: STARTED_AT, resets_at: new Date(Date.now() + 30_000) } });
  await become('idle');
  await lines(3);
  const selector = `host:box:pid:7:started:${STARTED_AT}`;
  expect(readFileSync(told, 'utf8').replace(/for \w+/, 'for a while')).toBe(
    `box:app needs approval|Bash\nclaude in box:/srv/app|${selector}|\n` +
      `box:app has finished|Worked for a while\nclaude in box:/srv/app|${selector}|\n` +
      `box:app can go on|Its usage limit has lifted\nclaude in box:/srv/app|${selector}|\n`,
  );
});

test.for([-3, 3])("ages are right when a host's clock is out by %i hours", async (hours, { world }) => {
  const box = new StandInHost(world, 'box');
  const told = world.write('told', '');
  configure(world, { delay: '0s', command: `echo "$SWITCHBOARD_SELECTOR" >> ${told}` });
  await world.startDaemon(box.flags);
  const HOUR = 3_600_000;
  const there = (hoursAgo) => new Date(Date.now() + (hours - hoursAgo) * HOUR).toISOString();
  const send = (sent_at, ...rows) => box.write(`${JSON.stringify({ ...JSON.parse(frameOf('box', rows)), sent_at })}\n`);
  const hoursSince = (time) => Math.round((Date.now() - Date.parse(time)) / HOUR);
  const limit = { observed_at: there(1), resets_at: STARTED_AT };
  await send(there(0), remoteRow(7, { status: 'limited', status_since: there(2), usage_limit: limit }));
  const { status_since, usage_limit } = await untilListed(world, { started_at: STARTED_AT });
  expect([status_since, usage_limit.observed_at].map(hoursSince)).toEqual([2, 1]);
  expect(usage_limit.resets_at).toBe(STARTED_AT);

  // A frame that was long on its way makes no old wait new.
  const red = (pid) => remoteRow(pid, { status: 'permission', status_since: limit.observed_at });
  const pidsTold = () => readFileSync(told, 'utf8').match(/(?<=pid:)\d/g) ?? [];
  await send(there(0), red(7), remoteRow(8));
  await until(() => pidsTold().length > 0);
  await send(there(1), red(7), red(8));
  await until(() => pidsTold().length > 1);
  expect(pidsTold()).toEqual(['7', '8']);
});

test('a daemon with no remotes loads none of their code, and answers for them', async ({ world }) => {
  const parts = join(ROOT, 'dist/parts');
  const isFederation = (file) =>
    file.startsWith('switchboard-') && readFileSync(join(parts, file), 'utf8').includes('ServerAliveInterval');
  const [chunk] = readdirSync(parts).filter(isFederation);
  const daemon = await world.startDaemon([], { NODE_DEBUG: 'esm' });
  expect((await world.ctl('hosts')).stdout).toBe('no remote hosts\n');
  expect((await world.ctl('pane-state', '1', '0', '0', 'true')).code).toBe(0);
  expect(daemon.log()).not.toContain(chunk);
  await (await SocketClient.connect(world.socketPath)).ask({ cmd: 'announce-bindings' });
  await until(() => daemon.log().includes(chunk));
});
