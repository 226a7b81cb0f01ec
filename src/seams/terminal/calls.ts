/** Talking to a terminal program. Every call ends in time, whatever the program does. */
import { Socket } from 'node:net';
import { codeOf } from '../../protocol/errors.ts';
import { type Exchange, exchangeOn, MAX_REPLY_BYTES } from '../process/exchange.ts';
import { addon, checked } from '../process/native.ts';

const TIMEOUT_MS = 2000;

function silence(program: string): Error {
  return new Error(`${program} did not answer within ${TIMEOUT_MS / 1000} s`);
}

export function connectTo(path: string): Socket {
  return new Socket({ fd: checked(addon.connect(path.replace(/^@/, '\0')), `connecting to ${path}`) });
}

export interface Call<Reply> extends Pick<Exchange<Reply>, 'request' | 'receive'> {
  readonly program: string;
  readonly path: string;
}

export async function exchange<Reply>({ program, path, request, receive }: Call<Reply>): Promise<Reply> {
  return exchangeOn(connectTo(path), {
    request,
    receive,
    timeoutMs: TIMEOUT_MS,
    silence: () => silence(program),
    ended() {
      throw new Error(`${program} closed the connection`);
    },
  });
}

/** Runs a terminal's own command-line client, with no shell, and returns its output. Rejects with its complaint. */
export async function runClient(
  program: string,
  file: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv,
): Promise<string> {
  const { execFile } = await import('node:child_process');
  const options = { env, cwd: '/', timeout: TIMEOUT_MS, killSignal: 'SIGKILL', maxBuffer: MAX_REPLY_BYTES } as const;
  return new Promise((resolve, reject) => {
    execFile(file, args, options, (error, stdout, stderr) => {
      if (!error) return resolve(stdout);
      const complaint = (stderr || stdout).trim().split('\n')[0] || `cannot run ${file} (${codeOf(error)})`;
      reject(error.killed ? silence(program) : new Error(`${program}: ${complaint}`));
    }).stdin?.end();
  });
}
