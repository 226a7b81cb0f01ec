/** The user's own command, run once for each notification. */
import { homedir } from 'node:os';
import { codeOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import { attempt } from '../process/files.ts';

const SUBJECT = 'notification command';
const MINUTE_MS = 60_000;

export const LIMITS = { runMs: 30_000, atOnce: 8, perMinute: 20 };

function killGroup(pid: number): void {
  attempt(() => process.kill(-pid, 'SIGKILL'));
}

export class UserCommand {
  readonly #line: string;
  readonly #limits: typeof LIMITS;
  readonly #running = new Set<number>();
  #startTimes: number[] = [];

  constructor(line: string, limits = LIMITS) {
    this.#line = line;
    this.#limits = limits;
    // The deadlines end with this process.
    process.on('exit', () => this.#running.forEach(killGroup));
  }

  /** Returns whether it was started. The data is never part of the line, so the shell never reads it as code. */
  run(variables: Readonly<Record<string, string>>): boolean {
    const now = performance.now();
    this.#startTimes = this.#startTimes.filter((at) => now - at < MINUTE_MS);
    if (this.#running.size >= this.#limits.atOnce || this.#startTimes.length >= this.#limits.perMinute) {
      logFault(SUBJECT, 'skipped, because it has run too often or too many are still running');
      return false;
    }
    this.#startTimes.push(now);
    const { spawn } = process.getBuiltinModule('node:child_process');
    const child = spawn('/bin/sh', ['-c', this.#line], {
      cwd: homedir(),
      env: { ...process.env, ...variables },
      // Its output may repeat the request, which must stay out of the log.
      stdio: 'ignore',
      detached: true,
    });
    child.on('error', (error) => logFault(SUBJECT, `cannot be started (${codeOf(error)})`));
    const { pid } = child;
    if (pid === undefined) return false;
    this.#running.add(pid);
    const deadline = setTimeout(killGroup, this.#limits.runMs, pid);
    child.on('exit', (code, signal) => {
      clearTimeout(deadline);
      // What it left in the background would escape every limit.
      killGroup(pid);
      this.#running.delete(pid);
      if (code === 0) clearFault(SUBJECT);
      else logFault(SUBJECT, signal ? `was ended by ${signal}` : `exited with ${code}`);
    });
    return true;
  }
}
