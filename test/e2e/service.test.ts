import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { standInSystemctl } from '../support/stand-in-systemctl.ts';
import { test } from '../support/test.ts';
import { ROOT } from '../support/tools.ts';

const UNITS = readdirSync(join(ROOT, 'systemd'));

/** It loads the units as a manager would, and starts nothing. At this log level it prints what it made of them. */
function verify(world, folder, env = {}) {
  return world.run('systemd-analyze', ['--user', 'verify', ...UNITS.map((unit) => join(folder, unit))], { env });
}

test('systemd accepts the shipped units without a remark', async ({ world }) => {
  expect(UNITS).toHaveLength(4);
  expect(await verify(world, join(ROOT, 'systemd'))).toEqual({ code: 0, stdout: '', stderr: '' });
});

test.for(['plain', `my 100%h $HOME \${x} "it's" é\\n`])(
  'systemd reads the units and a drop-in as meant, under a folder called %s',
  async (name, { world }) => {
    standInSystemctl(world);
    const env = { XDG_STATE_HOME: world.folder(name), XDG_CONFIG_HOME: world.folder(`${name}/config`) };
    expect((await world.run('switchboard-ctl', ['setup', '--service', '--yes'], { env })).code).toBe(0);
    const folder = join(env.XDG_CONFIG_HOME, 'systemd/user');
    const dropIn = '[Service]\nEnvironment="SWITCHBOARD_ARGS=-wm none"\n';
    world.write(`${name}/config/systemd/user/switchboard.service.d/machine.conf`, dropIn);
    expect(await verify(world, folder, env)).toEqual({ code: 0, stdout: '', stderr: '' });

    const { stdout: dump } = await verify(world, folder, { ...env, SYSTEMD_LOG_LEVEL: 'debug' });
    expect(dump).toContain('Environment: SWITCHBOARD_ARGS=-wm none\n');
    expect(dump).toContain(`SWITCHBOARD_POLYBAR_CONFIG=${env.XDG_CONFIG_HOME}/polybar/switchboard.ini\n`);
    const lines = [...dump.matchAll(/Command Line: (.*)/g)].map(([, line]) => line);
    expect(lines).toHaveLength(UNITS.length);
    for (const line of lines) {
      // The dump is quoted for a shell, and still has the `$$` that becomes `$` when the service starts.
      const { stdout } = await world.run('sh', ['-c', `set -- ${line}; printf %s "$2"`]);
      expect(stdout.replaceAll('$$', () => '$')).toBe(join(env.XDG_STATE_HOME, 'switchboard/launch'));
    }
  },
);
