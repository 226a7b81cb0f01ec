/** npm run bench -- [--large] [--json] [SCENARIO...] */
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { setup } from '../test/support/tools.ts';
import { hugeTranscript, prompts } from './answer.ts';
import { bars } from './bars.ts';
import { board } from './board.ts';
import { cards } from './cards.ts';
import { commands, tui } from './commands.ts';
import { federation } from './federation.ts';
import { recording, timeline } from './history.ts';
import { hub } from './hub.ts';
import { messages } from './messages.ts';
import { navigate } from './navigate.ts';
import { forkStorm, idle, lifecycle, statuses } from './observe.ts';
import { page } from './page.ts';
import { type Figure, summary, TABLE_HEAD, tableRow } from './report.ts';
import { Stage } from './stage.ts';
import { usage } from './usage.ts';
import { workers } from './workers.ts';

/** Idle comes first, before anything has warmed or grown the daemon. */
const SCENARIOS: Record<string, (stage: Stage) => AsyncGenerator<Figure>> = {
  idle,
  bars,
  commands,
  tui,
  statuses,
  lifecycle,
  forkStorm,
  navigate,
  prompts,
  hugeTranscript,
  recording,
  timeline,
  usage,
  federation,
  messages,
  board,
  page,
  hub,
  cards,
  workers,
};

const { values, positionals } = parseArgs({
  options: { large: { type: 'boolean' }, json: { type: 'boolean' } },
  allowPositionals: true,
});
const unknown = positionals.find((name) => !Object.hasOwn(SCENARIOS, name));
if (unknown) {
  console.error(`no scenario "${unknown}"; there are ${Object.keys(SCENARIOS).join(', ')}`);
  process.exit(2);
}

const size = values.large ? { sessions: 200, bystanders: 5000 } : { sessions: 10, bystanders: 500 };
console.error(`${size.sessions} sessions, ${size.bystanders} other processes`);
console.error(`Node ${process.version}, ${availableParallelism()} cores, ${cpus()[0]?.model}`);
await setup();
const stage = await Stage.build(size);
process.on('SIGINT', () => stage.world.dispose().then(() => process.exit(130)));
try {
  if (!values.json) console.log(TABLE_HEAD);
  for (const [name, scenario] of Object.entries(SCENARIOS)) {
    if (positionals.length > 0 && !positionals.includes(name)) continue;
    for await (const figure of scenario(stage))
      console.log(values.json ? JSON.stringify(summary(figure)) : tableRow(figure));
  }
} finally {
  await stage.world.dispose();
}
