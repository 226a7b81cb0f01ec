import { log } from '../../protocol/log.ts';
import { defaultHubSocketPath, defaultSocketPath } from '../../protocol/paths.ts';
import { VERSION } from '../../protocol/program.ts';
import { startHub } from '../hub.ts';

export async function serve(): Promise<void> {
  const socketPath = defaultHubSocketPath();
  const close = await startHub({ socketPath, daemonSocketPath: defaultSocketPath() });
  const stop = () => {
    close();
    process.exit(0);
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);
  // Node would open a debugger port.
  process.on('SIGUSR1', () => {});
  process.on('uncaughtException', (error) => log(`internal error: ${error.stack}`));
  log(`switchboard-hub ${VERSION} started: socket=${socketPath}`);
}
