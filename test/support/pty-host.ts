import { once } from 'node:events';
import { copyFileSync, existsSync } from 'node:fs';
import { createServer } from 'node:net';
import { createInterface } from 'node:readline';
import xterm from '@xterm/headless';
import { PTY_HOST } from './tools.ts';
import { until } from './wait.ts';

export function installHost(world, name: string): string {
  const path = world.path(`programs/${name}`);
  if (!existsSync(path)) copyFileSync(PTY_HOST, path);
  return path;
}

/** One pty of a host, with an emulator behind it. */
export class HostedPty {
  readonly emulator = new xterm.Terminal({
    allowProposedApi: true,
    windowOptions: { pushTitle: true, popTitle: true },
  });
  pid = 0;
  tty = '';
  title = '';
  output = '';

  readonly index: number;
  constructor(index: number) {
    this.index = index;
  }

  cursorLine(): string {
    const { active } = this.emulator.buffer;
    return active.getLine(active.cursorY).translateToString(true);
  }
}

/** A process that really holds ptys, under the name of the terminal that it stands in for. */
export class PtyHost {
  readonly process;
  readonly ptys: HostedPty[] = [];
  onTitle = (_pty: HostedPty) => {};

  /** It also holds `server`'s listening socket, so that the kernel shows it as the one that listens. */
  constructor(world, name: string, { server = undefined, clientSocket = '' } = {}) {
    const stdio = ['pipe', 'pipe', 'inherit', server?._handle.fd ?? 'ignore'];
    this.process = world.spawn(installHost(world, name), clientSocket ? [clientSocket] : [], { stdio });
    this.process.stdin.on('error', () => {});
    createInterface(this.process.stdout).on('line', (line) => {
      const [index, kind, value, tty] = line.split(' ');
      const pty = this.ptys[index];
      if (kind === 'open') return Object.assign(pty, { pid: Number(value), tty });
      pty.output += Buffer.from(value, 'hex');
      return pty.emulator.write(Buffer.from(value, 'hex'));
    });
  }

  get pid(): number {
    return this.process.pid;
  }

  async run(command: string): Promise<HostedPty> {
    const pty = new HostedPty(this.ptys.length);
    this.ptys.push(pty);
    pty.emulator.onTitleChange((title) => {
      pty.title = title;
      this.onTitle(pty);
    });
    this.process.stdin.write(`run exec ${command}\n`);
    await until(() => pty.pid);
    return pty;
  }

  pressEnter({ index }: HostedPty): void {
    this.process.stdin.write(`type ${index}\n`);
  }

  close({ index }: HostedPty): void {
    this.process.stdin.write(`close ${index}\n`);
  }
}

/** Serves one JSON line per connection. What `answer` returns, if anything, is the reply. */
export class LineServer {
  readonly server;
  readonly requests = [];
  isFrozen = false;
  readonly #sockets = new Set();

  constructor(answer) {
    this.server = createServer((socket) => {
      this.#sockets.add(socket.on('error', () => {}));
      createInterface(socket)
        .on('error', () => {})
        .once('line', (line) => {
          this.requests.push(JSON.parse(line));
          const reply = this.isFrozen ? undefined : answer(JSON.parse(line), socket);
          if (reply) socket.end(`${JSON.stringify(reply)}\n`);
        });
    });
  }

  async listen(path: string) {
    await once(this.server.listen(path), 'listening');
    return this.server;
  }

  stop(): void {
    for (const socket of this.#sockets) socket.destroy();
    this.server.close();
  }
}

/** A command-line client that hands its arguments and environment to a LineServer, and obeys `{ out, err, code }`. */
export function cliScript(socketExpression: string): string {
  return `#!${process.execPath}
const socket = require('net').connect(${socketExpression});
socket.write(JSON.stringify({ args: process.argv.slice(2), env: process.env }) + '\\n');
require('readline').createInterface(socket).once('line', (line) => {
  const { out = '', err = '', code = 0 } = JSON.parse(line);
  process.stdout.write(out);
  process.stderr.write(err);
  process.exitCode = code;
});
`;
}
