/** `switchboard-ctl usage` on 1 GB of transcripts, beside ccusage if the end-to-end programs are installed. */
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../test/support/tools.ts';
import { World } from '../test/support/world.ts';
import type { Figure } from './report.ts';

const [FILES, REQUESTS_PER_FILE] = [500, 200];
/** Each request is rounded to a whole micro-dollar here, and not by ccusage. */
const ROUNDING_USD = FILES * REQUESTS_PER_FILE * 0.5e-6;
const CCUSAGE = join(ROOT, 'test/e2e/programs/node_modules/.bin/ccusage');

/** 10 KB: a reply in two fragments, and the tool output that it asked for. */
function exchange(file: number, index: number): string {
  const id = `${file}x${index}`.padStart(24, '0');
  const timestamp = new Date(Date.UTC(2026, 10, 1) + file * 7_200_000 + index * 10_000).toISOString();
  const common = { sessionId: `session-${file}`, cwd: `/srv/app-${file % 20}`, version: '2.1.358', timestamp };
  const fragment = (output_tokens: number) => ({
    message: {
      id: `msg_${id}`,
      model: 'claude-opus-4-6',
      content: [{ type: 'text', text: 'Some words of a reply. '.repeat(40) }],
      usage: { input_tokens: 100, cache_read_input_tokens: 30_000 + index, output_tokens },
    },
    requestId: `req_${id}`,
    type: 'assistant',
    ...common,
  });
  const output = { type: 'user', message: { content: 'const line = "of a file";\n'.repeat(255) }, ...common };
  return [fragment(9), fragment(159), output].map((line) => `${JSON.stringify(line)}\n`).join('');
}

async function timed(world: World, command: string, args: readonly string[]) {
  const script = 'TIMEFORMAT="%R %U %S"; time "$@"';
  const { code, stdout, stderr } = await world.run('bash', ['-c', script, 'bash', command, ...args]);
  if (code !== 0) throw new Error(`${command} failed: ${stderr}`);
  const [wall = 0, user = 0, system = 0] = (stderr.trim().split('\n').at(-1) ?? '').split(' ').map(Number);
  const { totals } = JSON.parse(stdout);
  return {
    wall,
    cpu: user + system,
    tokens: totals.totalTokens ?? totals.usage.total_tokens,
    usd: totals.totalCost ?? totals.cost_usd,
  };
}

function* figures(name: string, runs: readonly { wall: number; cpu: number }[]): Generator<Figure> {
  yield { name, unit: 's', samples: runs.map(({ wall }) => wall) };
  yield { name: `${name}, CPU`, unit: 's', samples: runs.map(({ cpu }) => cpu) };
}

export async function* usage(): AsyncGenerator<Figure> {
  const world = new World();
  const transcript = (file: number) => world.path(`.claude/projects/app-${file % 20}/session-${file}.jsonl`);
  const run = () => timed(world, 'switchboard-ctl', ['usage', '--json']);
  try {
    for (let file = 0; file < FILES; file++) {
      appendFileSync(
        transcript(file),
        Array.from({ length: REQUESTS_PER_FILE }, (_, at) => exchange(file, at)).join(''),
      );
    }
    yield* figures('usage on 1 GB, first run', [await run()]);
    const [ours, theirs] = [[], []] as [Awaited<ReturnType<typeof run>>[], Awaited<ReturnType<typeof run>>[]];
    for (let round = 0; round < 3; round++) {
      appendFileSync(transcript(round), exchange(round, REQUESTS_PER_FILE));
      ours.push(await run());
      if (existsSync(CCUSAGE)) theirs.push(await timed(world, CCUSAGE, ['claude', 'daily', '--json', '--offline']));
    }
    yield* figures('usage on 1 GB, repeat run', ours);
    const [our, their] = [ours.at(-1), theirs.at(-1)];
    if (!our || !their) return;
    if (our.tokens !== their.tokens || Math.abs(our.usd - their.usd) > ROUNDING_USD) {
      throw new Error(`the totals differ: ${JSON.stringify({ our, their })}`);
    }
    yield* figures('ccusage on the same', theirs);
  } finally {
    await world.dispose();
  }
}
