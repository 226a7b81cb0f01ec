/** Remakes docs/pictures/tui.png: the demo, in foot on headless sway. Needs the packages that .ci/run installs, and grim. */
import { join } from 'node:path';
import { Desktop } from '../../test/e2e/support/desktop.ts';
import { ROOT, setup } from '../../test/support/tools.ts';
import { sleep } from '../../test/support/wait.ts';
import { World } from '../../test/support/world.ts';

const THEME = `font=JetBrains Mono:size=10
dpi-aware=no
pad=16x12 center
[colors]
background=1e1e2e
foreground=dcdcdc
regular1=f38ba8
regular2=a6e3a1
regular3=f9e2af
regular6=89dceb
`;
/** Far enough into the demo for a child to be waiting and a session to be suspended. */
const SCENE_MS = 7000;

await setup();
const world = new World();
try {
  const desktop = await Desktop.start(world, 'sway');
  await desktop.message('output * resolution 1780x700 scale 2; default_border none');
  const demo = ['sh', '-c', 'cd "$0" && exec node scripts/run.mjs demo/main.ts', ROOT];
  desktop.spawn('foot', ['--config', world.write('foot.ini', THEME), '--title', 'demo', ...demo]);
  await desktop.window('demo');
  await sleep(SCENE_MS);
  await desktop.run('grim', join(ROOT, 'docs/pictures/tui.png'));
} finally {
  await world.dispose();
}
