/** The real Claude adapter and store in process, on real files, under a virtual clock. The test must mock inotify. */
import { appendFileSync, existsSync, mkdirSync, mkdtempSync, rmSync, utimesSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { onTestFinished, vi } from 'vitest';
import type { Hook, SessionObserver } from '../../src/seams/agents/agent.ts';
import { ClaudeAdapter } from '../../src/seams/agents/claude/adapter.ts';
import { IN, watchInode } from '../../src/seams/process/inotify.ts';
import { replaySession } from './replay.ts';

type Fields = Record<string, unknown>;
type Watch = { path: string; mask: number; listener: (event: number, name: string) => void };

const CWD = '/project';

export class ClaudeRig {
  readonly home = mkdtempSync(join(tmpdir(), 'sb-'));
  readonly session;
  readonly #observer: SessionObserver;
  readonly #watches = new Set<Watch>();
  conversation = 'c1';

  constructor({ epoch = Date.parse('2027-01-02T12:00:00Z'), startTicks = '1' } = {}) {
    vi.useFakeTimers({ now: epoch });
    vi.mocked(watchInode).mockImplementation((path, mask, listener) => {
      if (!existsSync(path)) throw Object.assign(new Error('missing'), { code: 'ENOENT' });
      const watch = { path, mask, listener };
      this.#watches.add(watch);
      return () => void this.#watches.delete(watch);
    });
    const { pid } = process;
    const agentProcess = {
      pid,
      innerPid: 1,
      startTicks,
      startedAt: epoch,
      cwd: CWD,
      args: [],
      environment: { HOME: this.home },
    };
    this.session = replaySession('claude', agentProcess);
    this.#observer = new ClaudeAdapter().observe(agentProcess, this.session);
    onTestFinished(() => {
      this.#observer.stop();
      vi.useRealTimers();
      rmSync(this.home, { recursive: true });
    });
  }

  get row() {
    return this.session.row();
  }

  get status() {
    return this.row.status;
  }

  wait(ms: number): void {
    vi.advanceTimersByTime(ms);
  }

  projectPath(relative: string): string {
    return join(this.home, '.claude/projects/-project', relative);
  }

  /** With no content, it removes the file. */
  change(path: string, content?: string, write = writeFileSync): void {
    const isNew = !existsSync(path);
    this.#makeFolder(dirname(path));
    if (content === undefined) rmSync(path, { recursive: true });
    else write(path, content);
    if (content !== undefined) this.#touch(path);
    this.notify(path, content === undefined ? IN.DELETE : IN.MODIFY | (isNew ? IN.CREATE : 0));
  }

  notify(path: string, event: number): void {
    for (const watch of [...this.#watches]) {
      const isItsOwn = watch.path === path && event === IN.DELETE;
      if (!this.#watches.has(watch)) continue;
      if (isItsOwn) watch.listener(IN.IGNORED, '');
      else if (watch.path === dirname(path) && watch.mask & event)
        watch.listener(event, path.slice(watch.path.length + 1));
    }
  }

  recordText(content?: string): void {
    this.change(join(this.home, '.claude/sessions/1.json'), content);
  }

  /** Writes the session file, and waits out any hold on it. */
  record(status: string | undefined, fields: Fields = {}): void {
    this.wait(1);
    this.recordText(
      JSON.stringify({ sessionId: this.conversation, procStart: '1', status, statusUpdatedAt: Date.now(), ...fields }),
    );
    this.wait(150);
  }

  get offers() {
    return this.#observer.offers?.() ?? [];
  }

  hook(event: string, fields: Fields = {}, hold?: Hook['hold']): void {
    this.wait(1);
    const id = fields.session_id ?? this.conversation;
    const payload = { session_id: id, transcript_path: this.projectPath(`${id}.jsonl`), ...fields };
    this.#observer.hook({ event, payload, at: Date.now(), hold });
  }

  /** Appends to the main transcript, or to that of `child`, dated `agoMs` before now. */
  log(entry: Fields, { child = '', folder = 'subagents', agoMs = 0 } = {}): void {
    this.wait(1);
    const file = child ? `${this.conversation}/${folder}/agent-${child}.jsonl` : `${this.conversation}.jsonl`;
    const line = { timestamp: new Date(Date.now() - agoMs).toISOString(), isSidechain: child !== '', ...entry };
    this.change(this.projectPath(file), `${JSON.stringify(line)}\n`, appendFileSync);
  }

  meta(child: string, fields: Fields = {}, folder = 'subagents'): void {
    this.wait(1);
    const path = this.projectPath(`${this.conversation}/${folder}/agent-${child}.meta.json`);
    this.change(path, JSON.stringify({ agentType: 'Explore', ...fields }));
  }

  #touch(path: string): void {
    utimesSync(path, new Date(), new Date());
  }

  #makeFolder(path: string): void {
    if (existsSync(path)) return;
    this.#makeFolder(dirname(path));
    mkdirSync(path);
    this.#touch(path);
    this.notify(path, IN.CREATE);
  }
}
