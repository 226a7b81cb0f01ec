/** The split profile: the bottom bar is a Waybar process of its own, which runs only while it is wanted. */
import { spawn } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { DIST } from '../../protocol/installation.ts';
import { log, logFault } from '../../protocol/log.ts';
import { watchDeath } from '../../seams/process/death.ts';
import type { BottomBar } from './bottom-bar.ts';
import { runtimeFile, waybarConfigFile, writeLine } from './files.ts';
import { formatId, identify, isAlive, type ProcessId, readProcessNote, sendSignals } from './process-id.ts';

const PID_FILE = 'bottom-waybar.pid';
const KILL_AFTER_MS = 2000;
const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 30_000;

export function shippedFile(name: string): string {
  return join(DIST, '../waybar', name);
}

/** The person's own, if they have one. */
export function ownBottomConfig(): string | undefined {
  const usual = waybarConfigFile('claude.jsonc');
  return process.env.SWITCHBOARD_BOTTOM_CONFIG || (existsSync(usual) ? usual : undefined);
}

function waybarArguments(): string[] {
  const own = ownBottomConfig();
  return own ? ['-c', own] : ['-c', shippedFile('claude.jsonc'), '-s', shippedFile('standalone.css')];
}

/** Calls `gone` from the event loop, even if the process has gone already. */
function whenGone(bar: ProcessId, gone: () => void): void {
  try {
    const stop = watchDeath(bar.pid, gone);
    if (isAlive(bar)) return;
    stop();
  } catch (error) {
    if (isAlive(bar)) throw error;
  }
  setImmediate(gone);
}

async function terminate(bar: ProcessId): Promise<void> {
  sendSignals(bar, 'SIGTERM');
  const patience = setTimeout(() => sendSignals(bar, 'SIGKILL'), KILL_AFTER_MS);
  await new Promise<void>((resolve) => whenGone(bar, resolve));
  clearTimeout(patience);
}

/** Ends the bar that some broker started. */
export async function stopRecordedBar(): Promise<void> {
  const bar = readProcessNote(runtimeFile(PID_FILE));
  if (bar) await terminate(bar);
}

/** A bar is owned from its start until the kernel confirms its exit, so there is never a second one. */
export class SplitBar implements BottomBar {
  readonly #changed: () => void;
  #bar: ProcessId | undefined;
  #isStopping = false;
  #retry: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;

  constructor(changed: () => void) {
    this.#changed = changed;
    const leftRunning = readProcessNote(runtimeFile(PID_FILE));
    if (leftRunning) this.#own(leftRunning);
  }

  get isShowing(): boolean {
    return this.#bar !== undefined;
  }

  steer(isWanted: boolean): void {
    if (!isWanted) {
      clearTimeout(this.#retry);
      this.#retry = undefined;
      this.#retryMs = FIRST_RETRY_MS;
    }
    if (isWanted && !this.#bar && !this.#retry) this.#start();
    if (!isWanted && this.#bar && !this.#isStopping) {
      this.#isStopping = true;
      void terminate(this.#bar);
    }
  }

  #start(): void {
    // Its clicks run switchboard-ctl, which a service's PATH may lack.
    const PATH = [process.env.PATH, DIST, dirname(process.execPath)].filter(Boolean).join(delimiter);
    const child = spawn('waybar', waybarArguments(), {
      detached: true,
      stdio: ['ignore', 'ignore', 'inherit'],
      env: { ...process.env, PATH },
    });
    child.on('error', (error) => logFault('waybar', `cannot be started: ${error.message}; is it installed?`));
    const bar = child.pid === undefined ? undefined : identify(child.pid);
    if (!bar) return void this.#retryLater();
    this.#own(bar);
    writeLine(runtimeFile(PID_FILE), formatId(bar));
  }

  #own(bar: ProcessId): void {
    const since = performance.now();
    this.#bar = bar;
    whenGone(bar, () => {
      if (performance.now() - since > LAST_RETRY_MS) this.#retryMs = FIRST_RETRY_MS;
      if (!this.#isStopping) log(`the bottom Waybar exited; starting it again in ${this.#retryLater() / 1000} s`);
      this.#bar = undefined;
      this.#isStopping = false;
      rmSync(runtimeFile(PID_FILE), { force: true });
      this.#changed();
    });
  }

  /** Ever later, so that a broken config does not spin. Returns the delay. */
  #retryLater(): number {
    const delayMs = this.#retryMs;
    this.#retryMs = Math.min(delayMs * 2, LAST_RETRY_MS);
    this.#retry = setTimeout(() => {
      this.#retry = undefined;
      this.#changed();
    }, delayMs);
    return delayMs;
  }
}
