import { spawn } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { readStat } from '../src/seams/process/proc.ts';
import { Conversation } from './conversation.ts';
import type { Part } from './script.ts';

/** Plays a part for ever: a real process named `claude`, with a real session file. */
export async function play(
  { folder, name, contextTokens, steps, rerunAfter }: Part,
  home: string,
  env: NodeJS.ProcessEnv,
): Promise<never> {
  const cwd = join(home, folder);
  const sessions = join(home, '.claude/sessions');
  for (const path of [cwd, sessions]) mkdirSync(path, { recursive: true });
  for (;;) {
    // It lives until its input closes, so it cannot outlast the demo.
    const agent = spawn(process.execPath, ['-e', 'process.stdin.resume()'], {
      argv0: 'claude',
      cwd,
      env,
      detached: true,
    });
    const kill = () => agent.kill('SIGKILL');
    process.prependListener('exit', kill);
    const { pid = 0 } = agent;
    const entrypoint = rerunAfter ? 'sdk-cli' : 'cli';
    const conversation = new Conversation(join(home, '.claude'), cwd, contextTokens);
    const identity = { pid, procStart: readStat(pid)?.startTicks, sessionId: conversation.id, cwd, name, entrypoint };
    do {
      for (const step of steps) {
        const { seconds, suspended, status, waitingFor } = step;
        conversation.write(step);
        writeFileSync(
          join(sessions, `${pid}.json`),
          JSON.stringify({ ...identity, status, waitingFor, statusUpdatedAt: Date.now() }),
        );
        agent.kill(suspended ? 'SIGSTOP' : 'SIGCONT');
        await sleep(seconds * 1000);
      }
    } while (!rerunAfter);
    process.off('exit', kill);
    kill();
    await sleep(rerunAfter * 1000);
  }
}
