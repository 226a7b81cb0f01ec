/** Remakes docs/pictures/polybar.png: npm run build && node scripts/run.mjs scripts/pictures/polybar.ts */
import { join } from 'node:path';
import { Desktop } from '../../test/e2e/support/desktop.ts';
import { agentWindow, BottomBar, CHIP_COLOURS } from '../../test/e2e/support/x11-bar.ts';
import { ROOT, setup } from '../../test/support/tools.ts';
import { sleep } from '../../test/support/wait.ts';
import { World } from '../../test/support/world.ts';

const BAR_HEIGHT = 30;
const PICTURE_WIDTH = 860;
const REDRAW_MS = 1000;

await setup();
const world = new World();
const desktop = new Desktop(world, 'i3');
try {
  await desktop.start();
  await world.startDaemon([], desktop.env);
  const focused = await agentWindow(world, desktop, 'shop', { status: 'busy', name: 'checkout-flow' });
  await agentWindow(world, desktop, 'api', {
    status: 'waiting',
    waitingFor: 'permission prompt',
    name: 'migrate-users',
  });
  await agentWindow(world, desktop, 'docs', { status: 'idle', name: 'release-notes' });
  await agentWindow(world, desktop, 'infra', { status: 'busy', name: 'flaky-ci' });
  const stopped = await agentWindow(world, desktop, 'parser', { status: 'idle', name: 'fuzz' });
  stopped.kill('SIGSTOP');
  await world.row(stopped.pid, { suspended: true });
  await desktop.focus(focused.windowId);

  desktop.spawn('polybar', [`--config=${join(ROOT, 'integrations/polybar/switchboard.ini')}`, 'switchboard']);
  const bar = new BottomBar(desktop, BAR_HEIGHT);
  await bar.shows(CHIP_COLOURS.permission);
  await sleep(REDRAW_MS);
  await bar.photograph(join(ROOT, 'docs/pictures/polybar.png'), PICTURE_WIDTH);
} finally {
  await desktop.stop();
  await world.dispose();
}
