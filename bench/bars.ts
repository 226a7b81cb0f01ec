import { once } from 'node:events';
import { existsSync, readFileSync, statSync, watch } from 'node:fs';
import { join } from 'node:path';
import { sleep, until } from '../test/support/wait.ts';
import type { Figure } from './report.ts';
import { rssMegabytes, Stage, sample } from './stage.ts';

/** A whole one, so that it holds exactly one tick of the hover's clocks. */
const MINUTE_MS = 60_000;

/** Times hooks of the first session, whose chip is the first, until `arrival` resolves. */
function hookSamples({ sessions: [claude] }: Stage, arrival: () => Promise<unknown>): Promise<number[]> {
  const lines = [claude.hookLine('UserPromptSubmit'), claude.hookLine('Stop')];
  return sample(40, async (index) => {
    const arrived = arrival().then(() => performance.now());
    const start = performance.now();
    await claude.terminal.run(lines[index % 2] ?? '');
    return (await arrived) - start;
  });
}

export async function* bars(stage: Stage): AsyncGenerator<Figure> {
  const { world } = stage;
  const folder = join(world.home, 'run/switchboard');
  const firstChip = join(folder, 'slot-0.json');
  // Waybar's own drawing is not Switchboard's cost.
  world.write('.local/bin/waybar', '#!/bin/sh\nexec sleep 3600\n', 0o755);
  await stage.sessions[0].hook('Stop');
  const env = { SWITCHBOARD_WAYBAR_MARKER: world.path('markers/hidden') };
  const broker = world.spawn('switchboard-ctl', ['display', 'serve'], { env });
  const brokerPid = broker.pid ?? 0;
  const brokerStage = new Stage(world, { ...stage.daemon, pid: brokerPid }, stage.sessions);
  await until(() => existsSync(join(folder, 'display.json')));

  await sleep(10_000);
  const writtenAt = () => statSync(firstChip).mtimeMs;
  const versions = new Set([writtenAt()]);
  const counter = watch(folder, () => versions.add(writtenAt()));
  const [daemonBefore, brokerBefore] = [stage.cpuMs(), brokerStage.cpuMs()];
  await sleep(MINUTE_MS);
  const [daemonMs, brokerMs] = [stage.cpuMs() - daemonBefore, brokerStage.cpuMs() - brokerBefore];
  counter.close();
  yield { name: 'Idle CPU, broker', unit: 'ms/min', samples: [brokerMs] };
  yield { name: 'Idle CPU, daemon and broker', unit: 'ms/min', samples: [daemonMs + brokerMs] };
  const rss = () => [rssMegabytes(stage.daemon.pid) + rssMegabytes(brokerPid)];
  yield { name: 'Idle RSS, daemon and broker', unit: 'MB', samples: rss() };
  yield { name: 'Idle rewrites of a chip', unit: '/min', samples: [versions.size - 1] };

  const nextChip = () => {
    const colour = () => JSON.parse(readFileSync(firstChip, 'utf8')).alt;
    const before = colour();
    return new Promise<void>((resolve) => {
      const watcher = watch(
        folder,
        (_event, name) => name === 'slot-0.json' && colour() !== before && resolve(watcher.close()),
      );
    });
  };
  yield { name: "Hook to a chip's file", unit: 'ms', samples: await hookSamples(stage, nextChip) };
  yield { name: 'RSS after that, daemon and broker', unit: 'MB', samples: rss() };
  broker.kill();
  await once(broker, 'exit');

  const module = world.spawn('switchboard-waybar');
  const nextLine = () => once(module.stdout, 'data');
  await nextLine();
  yield { name: 'Hook to `switchboard-waybar`', unit: 'ms', samples: await hookSamples(stage, nextLine) };
  module.kill();
}
