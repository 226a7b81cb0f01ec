import { spawn } from 'node:child_process';
import { realpathSync } from 'node:fs';
import { dirname, join } from 'node:path';

const MAX_COMPLAINT_LENGTH = 2000;

/** Starts a daemon that ends with this process. `exited` gets its last words. */
export function startOwnDaemon(socketPath: string, exited: (complaint: string) => void): void {
  const script = join(dirname(realpathSync(process.argv[1] ?? '')), 'switchboard.js');
  // Detached, so that Ctrl-Z in the list does not freeze it.
  const daemon = spawn(process.execPath, [script, '--socket', socketPath], {
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
  });
  const stop = () => daemon.kill();
  let output = '';
  daemon.stderr?.setEncoding('utf8').on('data', (text) => {
    output = (output + text).slice(-MAX_COMPLAINT_LENGTH);
  });
  process.on('exit', stop);
  daemon.on('close', (code) => {
    process.off('exit', stop);
    exited(code ? (output.trim().split('\n').at(-1) ?? '') : '');
  });
}
