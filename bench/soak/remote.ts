import { SshHost, streamProcesses } from '../../test/e2e/support/ssh-host.ts';
import { Terminal } from '../../test/support/terminal.ts';
import { PTY } from '../../test/support/tools.ts';
import type { World } from '../../test/support/world.ts';

export const REMOTE_NAME = 'box';

/** Another machine behind a real sshd, with one session. */
export class Remote {
  readonly host: SshHost;
  status: 'idle' | 'permission' = 'idle';
  readonly #world: World;
  readonly #record: (fields: object) => void;

  static async start(world: World): Promise<Remote> {
    const host = await SshHost.start(world, REMOTE_NAME);
    const { script, started } = host.agent('far');
    new Terminal(host.world.spawn('nsenter', host.inside(PTY, '80', '24', 'sh', '-i')) as never).type(`${script}\n`);
    const { record } = await started();
    record({ status: 'idle' });
    return new Remote(world, host, record);
  }

  constructor(world: World, host: SshHost, record: (fields: object) => void) {
    this.#world = world;
    this.host = host;
    this.#record = record;
  }

  /** The session changes while the link is down, so that a row which was only held shows as wrong. */
  killSsh(): void {
    for (const pid of streamProcesses(this.#world)) process.kill(pid, 'SIGKILL');
    this.#change();
  }

  async restartDaemon(): Promise<void> {
    await this.host.stopDaemon();
    this.#change();
    await this.host.startDaemon();
  }

  #change(): void {
    this.status = this.status === 'idle' ? 'permission' : 'idle';
    this.#record({ status: this.status === 'idle' ? 'idle' : 'waiting' });
  }
}
