/** One run of ssh. */
import { type ChildProcessByStdio, execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../../protocol/errors.ts';
import type { HostFailure } from '../../protocol/hosts.ts';
import { LineSplitter } from '../../protocol/lines.ts';
import { attempt } from '../../seams/process/files.ts';
import { keeperArguments } from '../../seams/process/keeper.ts';
import { diagnose, failure, Refusal } from './failures.ts';
import type { Pace } from './pace.ts';
import { MAX_FRAME_BYTES } from './wire.ts';

const OPTIONS = [
  'BatchMode=yes',
  'ConnectTimeout=10',
  'ServerAliveInterval=15',
  'ServerAliveCountMax=2',
  'StrictHostKeyChecking=yes',
  'ClearAllForwardings=yes',
  // What the person's config grants their own logins is not for a link that stands all day.
  'ForwardAgent=no',
  'ForwardX11=no',
  'PermitLocalCommand=no',
  'RemoteCommand=none',
  'ControlMaster=no',
  // Failures are told apart by what ssh says.
  'LogLevel=INFO',
];

/** ConnectTimeout, and as long again for the login and the first snapshot. */
const FIRST_FRAME_MS = 20_000;
const CHECK_MS = 5000;
const KEPT_STDERR_LENGTH = 4096;
const MAX_STDERR_BYTES = 256 * 1024;
/** A ProxyCommand may hold the pipes after ssh has gone. */
const LAST_WORDS_MS = 500;

type Ssh = ChildProcessByStdio<null, Readable, Readable>;

export interface Run {
  readonly destination: string;
  /** Whether it may go through the person's ControlMaster. */
  readonly isShared: boolean;
  readonly pace: Pace;
  readonly signal: AbortSignal;
  /** May throw a Refusal. */
  take(line: string): Promise<void>;
}

function start({ destination, isShared }: Run): Ssh {
  const options = isShared ? OPTIONS : [...OPTIONS, 'ControlPath=none'];
  const ssh = ['ssh', '-n', '-T', ...options.flatMap((option) => ['-o', option]), destination];
  // Detached, so that nothing can prompt on the daemon's terminal, and its proxies end with it.
  return spawn(process.execPath, keeperArguments('tie', [...ssh, 'switchboard-ctl', 'remote-stream']), {
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: { ...process.env, SSH_ASKPASS_REQUIRE: 'never' },
  });
}

/** Whether the person has a ControlMaster open to it. This makes no connection. */
export function hasMaster(destination: string, signal: AbortSignal): Promise<boolean> {
  return new Promise((resolve) => {
    execFile('ssh', ['-O', 'check', destination], { signal, timeout: CHECK_MS }, (error) => resolve(!error));
  });
}

function collect(stderr: Readable): () => string {
  let [tail, bytes] = ['', 0];
  stderr.setEncoding('utf8').on('data', (text: string) => {
    tail = (tail + text).slice(-KEPT_STDERR_LENGTH);
    bytes += text.length;
    if (bytes > MAX_STDERR_BYTES) stderr.destroy();
  });
  return () => tail;
}

/** A last line with no newline is a broken link, not a bad frame, so it is never read. */
async function readLines(stdout: Readable, { pace, signal, take }: Run, heard: () => void): Promise<void> {
  const splitter = new LineSplitter(MAX_FRAME_BYTES);
  for await (const chunk of stdout) {
    const lines = pace.charge(() => splitter.push(chunk));
    for (const [index, line] of lines.entries()) {
      if (signal.aborted) return;
      if (line === null) throw new Refusal('invalid_frame', `it sent a frame of more than ${MAX_FRAME_BYTES} bytes`);
      // Each frame is complete, so a host that is behind catches up by skipping.
      if (index < lines.length - 1 && pace.isOverspent) continue;
      heard();
      await take(line);
    }
    await pace.rest();
  }
}

async function follow(ssh: Ssh, run: Run): Promise<HostFailure> {
  const stderr = collect(ssh.stderr);
  const closed = new Promise((resolve) => ssh.on('close', resolve));
  let hadFrames = false;
  let timer: NodeJS.Timeout | undefined;
  const silent = new Promise<never>((_, reject) => {
    const message = `it sent nothing within ${FIRST_FRAME_MS / 1000} s`;
    timer = setTimeout(() => reject(new Refusal('disconnected', message)), FIRST_FRAME_MS);
  });
  const read = readLines(ssh.stdout, run, () => {
    hadFrames = true;
    clearTimeout(timer);
  });
  try {
    await Promise.race([read, silent, once(ssh, 'exit').then(() => sleep(LAST_WORDS_MS))]);
    await Promise.race([closed, sleep(LAST_WORDS_MS)]);
    return diagnose(run.destination, ssh.exitCode, stderr(), hadFrames);
  } finally {
    clearTimeout(timer);
  }
}

/** Passes on each line until the link ends, and resolves with why it did. Never rejects. */
export async function runSsh(run: Run): Promise<HostFailure> {
  const { destination, signal } = run;
  let ssh: Ssh | undefined;
  const end = () => {
    // A group's id stays taken only while it has a member, and an open pipe shows that it has.
    const isAlive = ssh?.exitCode === null && ssh.signalCode === null;
    if (isAlive || ssh?.stderr?.readable) attempt(() => ssh?.pid && process.kill(-ssh.pid, 'SIGKILL'));
    ssh?.stdout?.destroy();
    ssh?.stderr?.destroy();
  };
  signal.addEventListener('abort', end);
  try {
    signal.throwIfAborted();
    ssh = start(run);
    await once(ssh, 'spawn');
    return await follow(ssh, run);
  } catch (error) {
    if (error instanceof Refusal) return failure(destination, error.reason, error.message);
    if (ssh?.pid) return failure(destination, 'disconnected', `the stream failed: ${messageOf(error)}`);
    return failure(destination, 'start', `ssh cannot be run: ${messageOf(error)}`);
  } finally {
    signal.removeEventListener('abort', end);
    end();
  }
}
