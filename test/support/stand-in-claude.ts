import { randomUUID } from 'node:crypto';
import { appendFileSync, closeSync, constants, ftruncateSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readStat } from '../../src/seams/process/proc.ts';
import { quote, type Terminal } from './terminal.ts';
import type { World } from './world.ts';

type Fields = Record<string, unknown>;

export interface LaunchOptions {
  command?: string;
  folder?: string;
  config?: string;
  terminal?: Terminal;
}

/** A stand-in process, with the files and hooks that Claude Code would give it. */
export class StandInClaude {
  readonly pid: number;
  readonly terminal: Terminal;
  readonly cwd: string;
  readonly recordPath: string;
  sessionId: string = randomUUID();
  readonly #world: World;
  readonly #config: string;
  #record: Fields = {};

  static async launch(world: World, options: LaunchOptions = {}): Promise<StandInClaude> {
    const cwd = world.folder(options.folder ?? 'project');
    const terminal = options.terminal ?? world.terminal({ cwd });
    const pid = await terminal.launch(options.command ?? 'claude');
    return new StandInClaude(world, terminal, pid, cwd, join(world.home, options.config ?? '.claude'));
  }

  constructor(world: World, terminal: Terminal, pid: number, cwd: string, config: string) {
    this.#world = world;
    this.terminal = terminal;
    this.pid = pid;
    this.cwd = cwd;
    this.#config = config;
    this.recordPath = join(config, 'sessions', `${pid}.json`);
  }

  get transcript(): string {
    return join(this.#config, 'projects', this.cwd.replace(/[^a-zA-Z0-9]/g, '-'), `${this.sessionId}.jsonl`);
  }

  /** Merges into the session file, in place as Claude Code does: write, then truncate. */
  record(fields: Fields): void {
    const { pid, cwd, sessionId } = this;
    const identity = { pid, cwd, procStart: readStat(pid)?.startTicks, kind: 'interactive', entrypoint: 'cli' };
    const stamp = 'status' in fields ? { statusUpdatedAt: Date.now(), waitingFor: undefined } : {};
    this.#record = { ...identity, ...this.#record, sessionId, ...stamp, ...fields };
    this.writeRaw(JSON.stringify(this.#record));
  }

  writeRaw(content: string): void {
    mkdirSync(dirname(this.recordPath), { recursive: true });
    const fd = openSync(this.recordPath, constants.O_WRONLY | constants.O_CREAT);
    ftruncateSync(fd, writeSync(fd, content));
    closeSync(fd);
  }

  prompted(): void {
    this.record({ status: 'busy', promptedAt: Date.now() });
  }

  /** The shell line that fires a hook. */
  hookLine(event: string, fields: Fields = {}): string {
    const payload = { session_id: this.sessionId, transcript_path: this.transcript, hook_event_name: event, ...fields };
    return `switchboard-ctl hook ${event} <${quote(this.#world.write(`hooks/${randomUUID()}`, JSON.stringify(payload)))}`;
  }

  hook(event: string, fields: Fields = {}): Promise<number> {
    return this.terminal.run(this.hookLine(event, fields));
  }

  /** Appends to the transcript, or to a subagent's. */
  log(entry: Fields, childId?: string): void {
    const path = childId ? join(this.transcript.slice(0, -6), 'subagents', `agent-${childId}.jsonl`) : this.transcript;
    mkdirSync(dirname(path), { recursive: true });
    appendFileSync(
      path,
      `${JSON.stringify({ timestamp: new Date().toISOString(), isSidechain: !!childId, ...entry })}\n`,
    );
  }

  kill(signal: NodeJS.Signals = 'SIGKILL'): void {
    process.kill(this.pid, signal);
  }
}

export const entries = {
  user: (text: string): Fields => ({ type: 'user', message: { role: 'user', content: text } }),
  interrupt: (): Fields => entries.user('[Request interrupted by user]'),
  answer: (): Fields => ({
    type: 'assistant',
    message: { content: [{ type: 'text', text: 'Done.' }], stop_reason: 'end_turn' },
  }),
  toolUse: (id: string, name: string, input: Fields): Fields => ({
    type: 'assistant',
    message: { content: [{ type: 'tool_use', id, name, input }], stop_reason: 'tool_use' },
  }),
  toolResult: (id: string, content = 'ok'): Fields => ({
    type: 'user',
    message: { content: [{ type: 'tool_result', tool_use_id: id, content }] },
  }),
};
