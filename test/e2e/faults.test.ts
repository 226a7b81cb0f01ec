/** A machine that has run out of something, or whose clock jumps. */
import { execFileSync } from 'node:child_process';
import { readdirSync, readFileSync, renameSync } from 'node:fs';
import { describe, expect } from 'vitest';
import { SocketClient } from '../support/socket-client.ts';
import { entries, StandInClaude } from '../support/stand-in-claude.ts';
import { count, NO_BACKSTOP, test } from '../support/test.ts';
import { until } from '../support/wait.ts';
import { ConfinedWorld } from './support/confined-world.ts';

const logged = (daemon, text) => until(() => daemon.log().includes(text), daemon.log);
const descriptorsOf = (pid) => readdirSync(`/proc/${pid}/fd`);
const limitFiles = (pid, soft) => execFileSync('prlimit', ['--pid', `${pid}`, `--nofile=${soft}:`]);

function startWith64Files(world) {
  world.write('limited/switchboard', `#!/bin/sh\nulimit -n 64; exec ${world.bin}/switchboard`, 0o755);
  return world.startDaemon([], { PATH: `${world.folder('limited')}:${world.env.PATH}` });
}

async function goesThroughATurn(world, claude) {
  claude.prompted();
  await world.row(claude.pid, { status: 'working' });
  claude.record({ status: 'waiting' });
  await world.row(claude.pid, { status: 'permission' });
  claude.record({ status: 'idle' });
  await world.row(claude.pid, { status: 'idle' });
}

describe('with inotify used up', () => {
  for (const resource of ['watches', 'instances']) {
    test(`${resource}: sessions are polled, doctor says why, and watching resumes`, async () => {
      const world = await ConfinedWorld.withLimits();
      const allow = (limit) => world.administer(`echo ${limit} >/proc/sys/user/max_inotify_${resource}`);
      await allow(0);
      const daemon = await world.startDaemon();
      const [claude, hooked] = [await StandInClaude.launch(world), await StandInClaude.launch(world)];
      await goesThroughATurn(world, claude);
      await hooked.hook('UserPromptSubmit');
      await world.row(hooked.pid, { status: 'working' });
      hooked.log(entries.interrupt());
      await world.row(hooked.pid, { status: 'idle' });
      hooked.terminal.type('\x1a');
      await world.row(hooked.pid, { suspended: true });
      expect(await world.daemonFaults()).toEqual([expect.stringContaining(`fs.inotify.max_user_${resource}`)]);

      await allow(1000);
      await logged(daemon, 'file watching: working again');
      await goesThroughATurn(world, claude);
      expect(await world.daemonFaults()).toEqual([]);
      expect(count(daemon.log(), `inotify ${resource} are used up`)).toBe(1);
      expect(daemon.log()).not.toContain('internal error');
    });
  }
});

describe('with few file descriptors', () => {
  test('more sessions than it can hold open are all followed, to their end', async () => {
    const world = await ConfinedWorld.withLimits();
    const all = [];
    while (all.length < 40) all.push(await StandInClaude.launch(world));
    await startWith64Files(world);
    expect(world.pids()).toHaveLength(40);
    await goesThroughATurn(world, all.at(-1));
    await all.at(-2).hook('UserPromptSubmit');
    await world.row(all.at(-2).pid, { status: 'working' });
    expect(await world.daemonFaults()).toEqual([expect.stringMatching(/nearly all 64 file descriptors.*ulimit/)]);
    for (const claude of all) claude.kill();
    await until(() => world.pids().length === 0);
    expect(await world.daemonFaults()).toEqual([]);
  });

  test('clients that never leave cannot shut out hooks or state.json', async ({ world }) => {
    const claude = await StandInClaude.launch(world);
    await startWith64Files(world);
    const clients = await Promise.all(Array.from({ length: 100 }, () => SocketClient.connect(world.socketPath)));
    await clients.at(-1).closed();
    expect((await clients.at(-1).next()).error).toContain('too few file descriptors');
    await claude.hook('UserPromptSubmit');
    await world.row(claude.pid, { status: 'working' });
    expect(await clients[0].ask({ cmd: 'list' })).toHaveProperty('snapshot');
    for (const client of clients) client.socket.destroy();
  });

  test('what happened while there were none is caught up on', async ({ world, daemon }) => {
    const [claude, leaver] = [await StandInClaude.launch(world), await StandInClaude.launch(world)];
    claude.prompted();
    await world.row(claude.pid, { status: 'working' });
    await world.row(leaver.pid);
    const before = descriptorsOf(daemon.pid).length;
    limitFiles(daemon.pid, 3);
    claude.record({ status: 'waiting' });
    await logged(daemon, 'file descriptors: none are left');
    const newcomer = await StandInClaude.launch(world);
    leaver.kill();
    await logged(daemon, `session_end pid=${leaver.pid}`);
    limitFiles(daemon.pid, 1000);
    await world.row(claude.pid, { status: 'permission' });
    await world.row(newcomer.pid);
    await world.gone(leaver.pid);
    await logged(daemon, 'file descriptors: working again');
    await until(() => descriptorsOf(daemon.pid).length <= before);
  });
});

describe('on a disk', () => {
  async function smallDisk() {
    const world = await ConfinedWorld.withLimits();
    const disk = world.folder('disk');
    await world.administer(`mount -t tmpfs -o size=64k none ${disk}`);
    world.write('.config/switchboard/history.json', '{"enabled":true}');
    const start = () => world.startDaemon([], { XDG_CACHE_HOME: disk, XDG_STATE_HOME: disk });
    const fill = () => world.administer(`cat /dev/zero >>${disk}/filler || :`);
    const read = (files) => world.administer(`cat ${disk}/switchboard/${files} || :`);
    const saved = (status) => until(async () => (await read('state.json')).includes(`"status": "${status}"`));
    return { world, disk, start, fill, read, saved };
  }

  test('that fills up, state.json stays current in its own blocks', async () => {
    const { world, start, fill, saved } = await smallDisk();
    await start();
    const claude = await StandInClaude.launch(world);
    claude.prompted();
    await saved('working');
    await fill();
    claude.record({ status: 'waiting' });
    await saved('permission');
  });

  const faults = {
    full: ['cat /dev/zero >$D/filler || :', 'rm $D/filler', 'free some space'],
    'read-only': ['mount -o remount,ro $D', 'mount -o remount,rw $D', 'remount that disk'],
  };
  for (const [name, [spoil, mend, fix]] of Object.entries(faults)) {
    test(`that is ${name} from the start, the socket serves and no history is lost`, async () => {
      const { world, disk, start, read, saved } = await smallDisk();
      await world.administer(`D=${disk}; ${spoil}`);
      const daemon = await start();
      const claude = await StandInClaude.launch(world);
      claude.prompted();
      await world.shows(claude.pid, 'working');
      claude.record({ status: 'waiting' });
      await world.shows(claude.pid, 'permission');
      expect(await world.daemonFaults()).toEqual([
        expect.stringMatching(`state.json: cannot be written.*${fix}`),
        expect.stringMatching(`history: cannot write.*${fix}`),
      ]);
      expect(count(daemon.log(), 'cannot be written')).toBe(1);

      await world.administer(`D=${disk}; ${mend}`);
      await saved('permission');
      await logged(daemon, 'history: working again');
      expect(await read('history/*.jsonl')).toMatch(/"to":"working".*"to":"permission"/s);
      expect(await world.daemonFaults()).toEqual([]);
    });

    test.for(['a plain file', 'hard-linked'])(
      `that is ${name}, setup says so and spares settings that are %s`,
      async (kind) => {
        const { world, disk } = await smallDisk();
        // Nearly a block, so that it cannot grow in place.
        const settings = JSON.stringify({ note: 'x'.repeat(4000) });
        const link = kind === 'hard-linked' ? 'ln $D/settings.json $D/filler-link;' : '';
        await world.administer(`D=${disk}; cp ${world.write('settings', settings)} $D/settings.json; ${link} ${spoil}`);
        const env = { CLAUDE_CONFIG_DIR: disk };
        const { code, stdout, stderr } = await world.run('switchboard-ctl', ['setup', '--yes'], { env });
        expect([code, stdout + stderr]).toEqual([1, expect.stringMatching(/no space left|read-only/)]);
        const left = await world.administer(`cd ${disk}; ls -A | grep -v filler; cat settings.json`);
        expect(left).toBe(`settings.json\n${settings}`);
      },
    );
  }
});

describe('when the clock', () => {
  const HOUR_MS = 3_600_000;

  /** Only the daemon's clock jumps. */
  function fakeClock(world, offset) {
    const library = execFileSync('dpkg', ['-L', 'libfaketime'], { encoding: 'utf8' }).match(/.*libfaketimeMT.so.1/)[0];
    const set = (to) => renameSync(world.write('clock.new', to), world.path('clock'));
    set(offset);
    const env = {
      LD_PRELOAD: library,
      FAKETIME_TIMESTAMP_FILE: world.path('clock'),
      FAKETIME_NO_CACHE: '1',
      FAKETIME_DONT_FAKE_MONOTONIC: '1',
      NO_FAKE_STAT: '1',
    };
    return { set, env };
  }

  test('is set back, hooks still count, statuses keep their age, and only news is told', async ({ world }) => {
    const told = world.write('told', '');
    const command = `echo $SWITCHBOARD_SELECTOR >>${told}`;
    const toldOf = () => [...readFileSync(told, 'utf8').matchAll(/pid:(\d+)/g)].map(([, pid]) => Number(pid));
    world.write('.config/switchboard/config.json', JSON.stringify({ notifications: { command, delay: '1ms' } }));
    const [worker, waiter] = [await StandInClaude.launch(world), await StandInClaude.launch(world)];
    const clock = fakeClock(world, '+0');
    const daemon = await world.startDaemon([], clock.env);
    await worker.hook('UserPromptSubmit');
    await world.row(worker.pid, { status: 'working' });
    // Past the time in which a first word is no news.
    await until(() => Date.now() - Date.parse(daemon.log().slice(0, 24)) > 5500);
    await waiter.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'ls' } });
    const before = await world.row(waiter.pid, { status: 'permission' });
    await until(() => toldOf().length > 0);

    clock.set('-1h');
    await logged(daemon, 'clock: set back by 3600 s');
    await worker.hook('Stop');
    await world.row(worker.pid, { status: 'idle' });
    const after = await world.row(waiter.pid, { status: 'permission', started_at: before.started_at });
    expect(Date.parse(before.status_since) - Date.parse(after.status_since)).toBeCloseTo(HOUR_MS, -3);
    await worker.hook('UserPromptSubmit');
    await worker.hook('PermissionRequest', { tool_name: 'Bash', tool_input: { command: 'ls' } });
    await until(() => toldOf().includes(worker.pid));
    expect(toldOf()).toEqual([waiter.pid, worker.pid]);
    await waiter.hook('Stop');
    await world.row(waiter.pid, { status: 'idle' });
    expect(daemon.log()).not.toContain('internal error');
  });

  test('was set back while the daemon was down, what it saved does not outrank a hook', async ({ world, daemon }) => {
    const claude = await StandInClaude.launch(world);
    await claude.hook('UserPromptSubmit');
    claude.log(entries.user('Go'));
    await world.row(claude.pid, { status: 'working' });
    await daemon.stop();
    await world.startDaemon(NO_BACKSTOP, fakeClock(world, '-1h').env);
    await claude.hook('Stop');
    await world.row(claude.pid, { status: 'idle' });
  });

  test('leaps years ahead, statuses go on and the log is not expired', async ({ world }) => {
    world.write('.config/switchboard/history.json', '{"enabled":true,"retain_days":30}');
    const clock = fakeClock(world, '+0');
    await world.startDaemon([], clock.env);
    const claude = await StandInClaude.launch(world);
    await goesThroughATurn(world, claude);
    const days = () =>
      readdirSync(world.folder('.local/state/switchboard/history')).filter((n) => n.endsWith('.jsonl'));
    const today = await until(() => days()[0]);
    clock.set('+10y');
    await goesThroughATurn(world, claude);
    await until(() => days().at(-1) !== today);
    await goesThroughATurn(world, claude);
    expect(days()).toContain(today);
  });
});
