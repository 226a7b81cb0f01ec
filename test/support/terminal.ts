import type { ChildProcessWithoutNullStreams } from 'node:child_process';
import { once } from 'node:events';

export function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

/** A real pty with a job-control shell on it. */
export class Terminal {
  readonly process: ChildProcessWithoutNullStreams;
  output = '';

  constructor(process: ChildProcessWithoutNullStreams) {
    this.process = process;
    process.stdin.on('error', () => {});
    process.stdout.setEncoding('utf8').on('data', (text) => {
      this.output += text;
    });
  }

  type(keys: string): void {
    this.process.stdin.write(keys);
  }

  /** Types a line, and waits for output that follows it. */
  async enter(line: string, expected: RegExp, timeoutMs = 15_000): Promise<RegExpExecArray> {
    const from = this.output.length;
    const signal = AbortSignal.timeout(timeoutMs);
    this.type(`${line}\n`);
    for (;;) {
      const match = expected.exec(this.output.slice(from));
      if (match) return match;
      await once(this.process.stdout, 'data', { signal }).catch(() => {
        throw new Error(`no ${expected} after typing ${line}:\n${this.output.slice(from)}`);
      });
    }
  }

  /** Runs a line in whatever is in the foreground, the shell or a stand-in, and returns its exit code. */
  async run(line: string, timeoutMs?: number): Promise<number> {
    return Number((await this.enter(`${line}; echo "<exit $?>"`, /<exit (\d+)>/, timeoutMs))[1]);
  }

  /** Starts a stand-in and returns its pid. */
  async launch(line: string): Promise<number> {
    return Number((await this.enter(line, /<pid (\d+)>/))[1]);
  }
}
