/** npm run soak -- [--minutes N] [--hooks N] [--seed TEXT] */
import { parseArgs } from 'node:util';
import { messageOf } from '../../src/protocol/errors.ts';
import { setup } from '../../test/support/tools.ts';
import { World } from '../../test/support/world.ts';
import { Soak } from './soak.ts';
import { describeReading, gauge, growthIn, type Reading } from './verdict.ts';

const ROUNDS = 10;
const HOOKS_PER_MINUTE = 50_000;

const { values } = parseArgs({
  options: { minutes: { type: 'string' }, hooks: { type: 'string' }, seed: { type: 'string' } },
});
const { seed = '1' } = values;
const minutes = Number(values.minutes ?? 20);
const hookCount = Number(values.hooks ?? minutes * HOOKS_PER_MINUTE);
if (!(minutes > 0 && hookCount >= 2000)) {
  console.error('--minutes must be above 0, and --hooks at least 2000');
  process.exit(2);
}

/** Returns what went wrong. */
async function run(soak: Soak): Promise<string[]> {
  const readings: Record<string, Reading[]> = {};
  const { hooks } = soak.parts;
  for (let round = 1; round <= ROUNDS; round++) {
    // The hub is left alone after a while, so that it lives long enough to show a leak.
    await soak.rage((hookCount * round) / ROUNDS - hooks.sent, (minutes * 60_000) / ROUNDS, round <= ROUNDS / 2);
    await soak.check();
    const line = Object.entries(soak.watched).map(async ([name, pid]) => {
      const reading = await gauge(pid);
      readings[name] = [...(readings[name] ?? []), reading];
      return `${name} ${describeReading(reading)}`;
    });
    console.log([`round ${round}: ${hooks.sent} hooks`, ...(await Promise.all(line))].join(' | '));
  }
  const restarts = Object.entries(soak.restarts).map(([name, count]) => `${name} ${count}`);
  console.log(
    `${soak.churn.started} sessions, ${soak.subscribers.started} subscribers; restarts: ${restarts.join(', ')}`,
  );
  return [
    ...Object.entries(readings).flatMap(([name, own]) => growthIn(own).map((growth) => `${name}: ${growth}`)),
    ...(hooks.sent < hookCount ? [`only ${hooks.sent} of ${hookCount} hooks were sent in twice the time`] : []),
  ];
}

console.log(`${minutes} minutes, ${hookCount} hooks, seed ${seed}`);
await setup();
const world = new World();
const soak = await Soak.start(world, seed);
const faults = await run(soak).catch((error) => [
  `${messageOf(error)}\nThe daemon's log ends:\n${soak.parts.daemon
    .log()
    .replace(/.* session_(start|end) .*\n/g, '')
    .slice(-3000)}`,
]);
console.log(faults.length > 0 ? faults.map((fault) => `FAILED: ${fault}`).join('\n') : 'passed');
await soak.parts.remote.host.dispose();
await world.dispose();
process.exit(faults.length > 0 ? 1 : 0);
