import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { expect } from 'vitest';
import { listDays } from '../../src/history/log/days.ts';
import { awaitLine, FOLDER, logged, SETTINGS } from '../daemon/history/rig.ts';
import { SocketClient } from '../support/socket-client.ts';
import { StandInClaude } from '../support/stand-in-claude.ts';
import { test } from '../support/test.ts';
import { until } from '../support/wait.ts';

const REPORTS = 200;

test('a full disk loses no line, tears none, and does not stop the daemon', async ({ world }) => {
  const folder = world.folder(FOLDER);
  execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=64k', 'none', folder]);
  try {
    world.write(SETTINGS, '{"enabled":true}');
    const daemon = await world.startDaemon();
    const claude = await StandInClaude.launch(world);
    claude.prompted();
    await awaitLine(world, { to: 'working' });
    const [{ path }] = listDays(folder);
    const earlier = readFileSync(path, 'utf8');
    expect(() => writeFileSync(`${folder}/filler`, Buffer.alloc(2 ** 20))).toThrow('ENOSPC');

    const client = await SocketClient.connect(world.socketPath);
    for (let count = 0; count < REPORTS; count++) await client.ask({ cmd: 'activity', activity: 'active' });
    await until(() => daemon.log().includes('ENOSPC'));
    claude.record({ status: 'idle' });
    await world.row(claude.pid, { status: 'idle' });
    expect(readFileSync(path, 'utf8').startsWith(earlier)).toBe(true);

    rmSync(`${folder}/filler`);
    await awaitLine(world, { to: 'idle' });
    expect(logged(world, 'activity')).toHaveLength(REPORTS);
    expect(JSON.parse((await world.ctl('history', 'stat', '--json')).stdout).damaged_lines).toBe(0);
  } finally {
    execFileSync('umount', ['--lazy', folder]);
  }
});
