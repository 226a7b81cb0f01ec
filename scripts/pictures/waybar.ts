/** Remakes chips.png, hover.png and circles.png in docs/pictures from real Waybar. Needs .ci/packages/waybar.txt. */
import { join } from 'node:path';
import { Conversation } from '../../demo/conversation.ts';
import { WaybarDesktop } from '../../test/e2e/support/waybar-desktop.ts';
import { ROOT, setup } from '../../test/support/tools.ts';
import { sleep } from '../../test/support/wait.ts';
import { World } from '../../test/support/world.ts';

const SCALE = 2;
const [WIDTH, HEIGHT] = [900, 300];
const BAR_HEIGHT = 36;
const RED = 'f38ba8';

/** Gives the daemon a host name that is nobody's. */
const RENAME_HOST = `import os from 'node:os';
import { syncBuiltinESMExports } from 'node:module';
os.hostname = () => 'laptop';
syncBuiltinESMExports();
`;

const TOP_BAR = {
  include: [join(ROOT, 'waybar/circles.jsonc')],
  height: 30,
  'modules-right': [...Array.from({ length: 10 }, (_, slot) => `custom/circle-${slot}`), 'clock'],
};
const TOP_STYLE = `@import "${join(ROOT, 'waybar/switchboard.css')}";
#waybar { background: #11111b; color: #cdd6f4; font: 13px "JetBrains Mono"; }
#clock { padding: 0 14px; }
`;

async function populate(world: World, desktop: WaybarDesktop): Promise<void> {
  const open = async (folder: string, workspace: number, name: string, status: string) => {
    await desktop.showWorkspace(workspace);
    const claude = await desktop.openAgent(folder);
    const conversation = new Conversation(join(world.home, '.claude'), claude.cwd, 50_000);
    claude.sessionId = conversation.id;
    claude.record({ name, status, promptedAt: Date.now() });
    await world.row(claude.pid, { resolved_name: name });
    return { claude, conversation };
  };
  const shop = await open('storefront', 1, 'fix-checkout', 'busy');
  await open('api', 2, 'rate-limits', 'busy');
  const handbook = await open('handbook', 3, 'install', 'busy');
  await open('infra', 3, 'upgrade-db', 'idle');
  (await open('notes', 4, 'notes', 'idle')).claude.kill('SIGSTOP');
  await desktop.showWorkspace(2);
  handbook.claude.record({ status: 'idle' });
  shop.conversation.write({ seconds: 0, status: 'busy', spawns: { reviewer: 'Review', tester: 'Test' } });
  shop.conversation.write({ seconds: 0, status: 'waiting', childCalls: ['tester', 'Bash'] });
  shop.claude.record({ status: 'waiting', waitingFor: 'permission prompt' });
}

await setup();
const world = new World();
const desktop = new WaybarDesktop(world);
const shoot = (name: string, x: number, y: number, width: number, height: number) =>
  desktop.run('grim', '-g', `${x},${y} ${width}x${height}`, join(ROOT, `docs/pictures/${name}.png`));
try {
  world.write('.config/foot/foot.ini', '[colors]\nbackground=1e1e2e\n');
  await desktop.start();
  await desktop.message(`output * resolution ${WIDTH * SCALE}x${HEIGHT * SCALE} scale ${SCALE}; default_border none`);
  await world.startDaemon([], { ...desktop.env, NODE_OPTIONS: `--import ${world.write('host.mjs', RENAME_HOST)}` });
  await populate(world, desktop);

  desktop.spawn('switchboard-ctl', ['display', 'serve'], { SWITCHBOARD_WAYBAR_MARKER: world.path('hidden') });
  const chip = await desktop.seen(RED);
  await sleep(1500);
  await shoot('chips', 0, HEIGHT - BAR_HEIGHT, WIDTH, BAR_HEIGHT);
  await desktop.point(chip);
  await desktop.seen('181825');
  await shoot('hover', 0, HEIGHT - 170, WIDTH, 170);

  desktop.spawn('waybar', [
    '-c',
    world.write('top.json', JSON.stringify(TOP_BAR)),
    '-s',
    world.write('top.css', TOP_STYLE),
  ]);
  await world.ctl('display', 'mode', 'circles');
  await desktop.vanished('181825');
  await desktop.seen(RED);
  await sleep(1500);
  await shoot('circles', WIDTH - 240, 0, 240, 30);
} finally {
  await desktop.stop();
  await world.dispose();
}
