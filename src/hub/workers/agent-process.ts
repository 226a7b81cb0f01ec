/** One run of an agent's program, under a keeper, with its protocol spoken. */
import { type ChildProcessWithoutNullStreams, spawn } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { messageOf } from '../../protocol/errors.ts';
import { keeperArguments } from '../../seams/process/keeper.ts';
import type { Conversation, Driver, Launch, Listener } from './drivers/driver.ts';
import { deferred } from './drivers/json-lines.ts';

const START_TIMEOUT_MS = 120_000;
const LAST_WORDS_CHARS = 600;

export class AgentProcess {
  readonly #child: ChildProcessWithoutNullStreams;
  readonly #ended = deferred<string>();
  readonly #launch: Launch;
  readonly #driver: Driver;
  #reason: string | undefined;

  constructor(driver: Driver, command: readonly string[], launch: Launch) {
    this.#driver = driver;
    this.#launch = {
      ...launch,
      environment: { ...launch.environment, ...driver.variables?.(launch), PWD: launch.cwd },
    };
    // Detached, so that it has no part in the terminal of a hub that runs in the foreground.
    const options = { cwd: launch.cwd, env: this.#launch.environment, detached: true };
    const child = spawn(process.execPath, keeperArguments('keep', command), options);
    this.#child = child;
    let lastWords = '';
    child.stderr.setEncoding('utf8').on('data', (text) => {
      lastWords = (lastWords + text).slice(-LAST_WORDS_CHARS);
    });
    // Its exit tells why a write failed.
    child.stdin.on('error', () => {});
    child.on('error', (error) => this.#ended.resolve(messageOf(error)));
    child.on('exit', (code, signal) => {
      const end = () => {
        const said = stripVTControlCharacters(lastWords).trim();
        this.#ended.resolve(this.#reason ?? `it exited with ${signal ?? `code ${code}`}${said && `: ${said}`}`);
      };
      // Its last output is still on the way. Only a killed keeper leaves anything that holds the pipes.
      if (signal) end();
      else child.on('close', end);
    });
  }

  /** The keeper's. */
  get pid(): number {
    return this.#child.pid ?? 0;
  }

  /** Resolves with the reason, once nothing of it is left. */
  get ended(): Promise<string> {
    return this.#ended.promise;
  }

  async open(listener: Listener): Promise<Conversation> {
    const timer = setTimeout(() => this.end(`it did not answer in ${START_TIMEOUT_MS / 1000} s`), START_TIMEOUT_MS);
    try {
      return await this.whileAlive(this.#driver.open(this.#child, this.#launch, listener));
    } finally {
      clearTimeout(timer);
    }
  }

  /** Rejects if the process ends first. */
  whileAlive<Result>(work: Promise<Result>): Promise<Result> {
    return new Promise((resolve, reject) => {
      work.then(resolve, reject);
      void this.ended.then((reason) => reject(new Error(reason)));
    });
  }

  end(reason: string): Promise<string> {
    this.#reason ??= reason;
    this.#child.kill('SIGTERM');
    return this.ended;
  }
}
