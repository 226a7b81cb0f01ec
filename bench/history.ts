import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { addDays, dayOf, dayPath, startOfDay } from '../src/history/log/days.ts';
import { sleep } from '../test/support/wait.ts';
import type { Figure } from './report.ts';
import { rssMegabytes, type Stage, sample, timed } from './stage.ts';

const SESSIONS_A_DAY = 20;
const TURNS_A_SESSION = 100;
const IDLE_SECONDS = 60;
/** Has Node report its own peak as it exits. */
const REPORT_PEAK = `--import=data:text/javascript,process.on('exit',()=>console.error(process.resourceUsage().maxRSS))`;

/** 10,000 lines, in the form that the daemon writes. */
function linesOf(day: string, dayNumber: number): string {
  const lines: string[] = [];
  for (let turn = 0; turn < TURNS_A_SESSION; turn++) {
    for (let session = 0; session < SESSIONS_A_DAY; session++) {
      const pid = 1000 + dayNumber * SESSIONS_A_DAY + session;
      const keys = { session_id: `session-${pid}`, pid, agent: 'claude', project: `project-${session % 8}` };
      const id = `${pid}-${turn}`;
      const usage = { input_tokens: 40 + turn, output_tokens: 900, cached_input_tokens: 80_000 };
      const events = [
        { type: 'transition', from: 'idle', to: 'working' },
        { type: 'subagent_spawn', agent_id: id, agent_type: 'Explore' },
        { type: 'usage_sample', schema_version: 2, model: 'claude-opus-4-8', usage_event_id: id, usage },
        { type: 'subagent_stop', agent_id: id },
        turn === TURNS_A_SESSION - 1 ? { type: 'session_end' } : { type: 'transition', from: 'working', to: 'idle' },
      ];
      for (const [step, event] of events.entries()) {
        const at = startOfDay(day) + 8 * 3_600_000 + (turn * events.length + step) * 60_000 + session * 1001;
        lines.push(`${JSON.stringify({ ts: new Date(at).toISOString(), ...keys, ...event })}\n`);
      }
    }
  }
  return lines.join('');
}

function writeLog(folder: string, days: number): void {
  mkdirSync(folder, { recursive: true });
  for (let age = 1; age <= days; age++) {
    const day = addDays(dayOf(Date.now()), -age);
    writeFileSync(dayPath(folder, day), linesOf(day, age));
  }
}

export async function* timeline({ world }: Stage): AsyncGenerator<Figure> {
  const [folder, peak] = [world.folder('timeline'), world.path('peak')];
  const command = `switchboard-ctl timeline --json --until today --dir ${folder} >/dev/null 2>${peak}`;
  for (const days of [30, 300]) {
    writeLog(folder, days);
    const run = () => timed(() => world.run('sh', ['-c', command], { env: { NODE_OPTIONS: REPORT_PEAK } }));
    const name = `\`timeline --json\`, ${(days * 10_000).toLocaleString('en')} lines`;
    yield { name, unit: 'ms', samples: await sample(3, run) };
    yield { name: 'Its peak RSS', unit: 'MB', samples: [Number(readFileSync(peak, 'utf8')) / 1024] };
  }
  rmSync(folder, { recursive: true });
}

/** Turns the log on over a month of earlier days. */
export async function* recording(stage: Stage): AsyncGenerator<Figure> {
  const { world, daemon, sessions } = stage;
  writeLog(world.folder('.local/state/switchboard/history'), 30);
  await world.ctl('history', 'enable');
  await sleep(10_000);
  const before = stage.cpuMs();
  await sleep(IDLE_SECONDS * 1000);
  yield { name: 'Idle CPU, history on', unit: 'ms/min', samples: [((stage.cpuMs() - before) * 60) / IDLE_SECONDS] };
  yield { name: 'Idle RSS, history on', unit: 'MB', samples: [rssMegabytes(daemon.pid)] };
  const [claude] = sessions;
  const lines = [claude.hookLine('UserPromptSubmit'), claude.hookLine('Stop')];
  const hook = (index: number) => timed(() => claude.terminal.run(lines[index % 2] ?? ''));
  yield { name: 'Hook command, history on', unit: 'ms', samples: await sample(60, hook) };
  await world.ctl('history', 'disable');
  yield { name: 'Hook command, history off', unit: 'ms', samples: await sample(60, hook) };
}
