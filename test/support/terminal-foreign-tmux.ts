import { once } from 'node:events';
import { createServer } from 'node:net';
import { frame } from '../../src/seams/terminal/tmux/wire.ts';
import { PtyHost } from './pty-host.ts';
import { MultiplexerStage } from './terminal-stand-ins.ts';

const WRONG_VERSION = 12;

/** A tmux that refuses protocol 8, and so can be reached only through its own executable. */
export class ForeignTmuxStage extends MultiplexerStage {
  readonly terminal = 'tmux+term';
  readonly #server = createServer((socket) =>
    socket
      .on('error', () => {})
      .resume()
      .end(frame(WRONG_VERSION)),
  );

  async start() {
    await super.start();
    await this.serveCli(({ args }) => this.#answer(args.join(' ')));
    const socket = this.world.path('run/tmux');
    await once(this.#server.listen(socket), 'listening');
    this.host = new PtyHost(this.world, 'tmux', { server: this.#server });
    await this.attach('tmux', socket, 'cat');
  }

  stop() {
    this.#server.close();
    return super.stop();
  }

  async launch(script) {
    await this.bringToFront(await this.host.run(script));
  }

  #answer(line) {
    const target = /switch-client -E -c \S+ -t \$0:\.%(\d+) ;/.exec(line)?.[1];
    if (target) this.show(this.host.ptys[target]);
    const { client, front } = this;
    const panes = this.host.ptys.map(({ tty, index }) => `pane ${tty} %${index} $0 0\n`);
    return {
      out: `${panes.join('')}client ${client.tty} ${client.pid} $0 %${front.index} ${front.tty} ${front.pid} 1 0 \n`,
    };
  }
}
