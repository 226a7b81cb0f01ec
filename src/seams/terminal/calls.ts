/** Talking to a terminal program. Every call ends in time, whatever the program does. */
import { Socket } from 'node:net';
import { codeOf } from '../../protocol/errors.ts';
import { addon, checked } from '../process/native.ts';

const TIMEOUT_MS = 2000;
export const MAX_REPLY_BYTES = 16 * 1024 * 1024;

function silence(program: string): Error {
  return new Error(`${program} did not answer within ${TIMEOUT_MS / 1000} s`);
}

export function connectTo(path: string): Socket {
  return new Socket({ fd: checked(addon.connect(path.replace(/^@/, '\0')), `connecting to ${path}`) });
}

export interface Exchange<Reply> {
  readonly program: string;
  readonly path: string;
  readonly request: string | Buffer;
  /** Given each chunk, until it returns the reply. */
  receive(chunk: Buffer, socket: Socket): Reply | undefined;
}

export async function exchange<Reply>({ program, path, request, receive }: Exchange<Reply>): Promise<Reply> {
  const socket = connectTo(path);
  const timer = setTimeout(() => socket.destroy(silence(program)), TIMEOUT_MS);
  try {
    return await new Promise<Reply>((resolve, reject) => {
      socket.on('error', reject).on('close', () => reject(new Error(`${program} closed the connection`)));
      socket.on('data', (chunk) => {
        try {
          if (socket.bytesRead > MAX_REPLY_BYTES) throw new Error(`${program}'s reply is too long`);
          const reply = receive(chunk, socket);
          if (reply !== undefined) resolve(reply);
        } catch (error) {
          reject(error);
        }
      });
      socket.write(request);
    });
  } finally {
    clearTimeout(timer);
    socket.destroy();
  }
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
