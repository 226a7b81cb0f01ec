import { until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';

/** A session bus of the world's own, where its daemon looks for one. It starts no services. */
export async function startBus(world: World, address = `unix:path=${world.path('run/bus')}`) {
  const policy =
    '<policy context="default"><allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy>';
  const config = world.write(
    'bus.conf',
    `<busconfig><type>session</type><listen>${address}</listen>${policy}</busconfig>`,
  );
  const bus = world.spawn('dbus-daemon', ['--nofork', '--print-address', `--config-file=${config}`]);
  await until(
    () => bus.stdout.read(),
    () => `${bus.stderr.read()}`,
    30_000,
  );
  // It logs each message that it rejects, and stops dead once nobody reads them.
  bus.stderr.resume();
  return { pid: bus.pid, address };
}
