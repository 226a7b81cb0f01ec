import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { finished, isFinished, MAX_CHILDREN, running } from '../../../core/children.ts';
import type { Evidence } from '../../../core/evidence.ts';
import type { Child } from '../../../core/session.ts';
import { codeOf } from '../../../protocol/errors.ts';
import { tailFile } from '../../process/file-tail.ts';
import { attempt, readSmallFile } from '../../process/files.ts';
import { APPEARED, watchFolder } from '../../process/folder-watch.ts';
import { IN } from '../../process/inotify.ts';
import type { Stop } from '../../process/native.ts';
import type { SessionHandle } from '../agent.ts';
import { countFault } from '../diagnostics.ts';
import { lookBackFor, MAX_LOOK_BACK_BYTES } from './look-back.ts';
import { parseMeta } from './subagent-meta.ts';
import { evidenceFromChildLine } from './transcript.ts';

const FILE_NAME = /^agent-([\w-]+)\.(meta\.json|jsonl)$/;
/** How long the last known children are believed once their folder cannot be read. */
const UNREADABLE_GRACE_MS = 30_000;

function modifiedAt(path: string): number | undefined {
  return attempt(() => Math.floor(statSync(path).mtimeMs));
}

/** One folder of subagents: the conversation's own, or a workflow's. Only unfinished ones have their transcript tailed. */
export class SubagentFolder {
  readonly #path: string;
  readonly #session: SessionHandle;
  readonly #workflowId: string | undefined;
  readonly #tails = new Map<string, Stop>();
  readonly #stopWatching: Stop;
  #retry: NodeJS.Timeout | undefined;

  constructor(path: string, session: SessionHandle, workflowId?: string) {
    this.#path = path;
    this.#session = session;
    this.#workflowId = workflowId;
    this.#stopWatching = watchFolder(path, APPEARED | IN.MODIFY, (name) => (name ? this.#changed(name) : this.#scan()));
    this.#scan();
  }

  stop(): void {
    this.#stopWatching();
    clearTimeout(this.#retry);
    for (const stop of this.#tails.values()) stop();
  }

  #child(id: string): Child | undefined {
    return this.#session.current().children.find((child) => child.id === id);
  }

  #list(): string[] | undefined {
    try {
      return readdirSync(this.#path);
    } catch (error) {
      // No folder is ordinary, until a child has been read from it.
      return codeOf(error) === 'ENOENT' && this.#tails.size === 0 ? [] : undefined;
    }
  }

  #scan(): void {
    const names = this.#list();
    clearTimeout(this.#retry);
    if (!names) {
      countFault('claude', 'subagents_unreadable');
      this.#retry = setTimeout(() => this.#scan(), UNREADABLE_GRACE_MS);
      this.#session.tell({ type: 'children_expire', at: Date.now() + UNREADABLE_GRACE_MS });
      return;
    }
    if (this.#session.current().childrenFreshUntil) this.#session.tell({ type: 'children_expire', at: undefined });
    const files = names.flatMap((name) =>
      FILE_NAME.test(name) ? [{ name, at: modifiedAt(join(this.#path, name)) ?? 0 }] : [],
    );
    const ids = files.sort((a, b) => b.at - a.at).map(({ name }) => FILE_NAME.exec(name)?.[1] ?? '');
    for (const id of [...new Set(ids)].slice(0, MAX_CHILDREN).reverse()) {
      this.#readMeta(id);
      this.#follow(id);
    }
  }

  #changed(name: string): void {
    const [, id, kind] = FILE_NAME.exec(name) ?? [];
    if (!id) return;
    if (kind !== 'jsonl' || !this.#child(id)) this.#readMeta(id);
    this.#follow(id);
  }

  #readMeta(id: string): void {
    const path = join(this.#path, `agent-${id}.meta.json`);
    const meta = parseMeta(attempt(() => readSmallFile(path)) ?? '', id, this.#workflowId);
    const at = modifiedAt(path);
    if (!meta || at === undefined) return;
    const known = this.#child(id);
    // Not every ending is written here, so a file without one says only that a new child has begun.
    const start = known ? undefined : running(at);
    const ending =
      meta.ending && !(known && isFinished(known) && known.lifecycle !== 'shutdown')
        ? finished(meta.ending, at)
        : undefined;
    this.#tell(id, [{ type: 'child_seen', child: meta.child, state: ending ?? start }]);
  }

  /** A finished child is read again only if its transcript has grown since, as it does when the child is resumed. */
  #follow(id: string): void {
    if (this.#tails.has(id)) return;
    const path = join(this.#path, `agent-${id}.jsonl`);
    const { prompts } = this.#session.current();
    const child = this.#child(id);
    // Claude Code's own side requests, like compaction, leave a transcript here and no meta file.
    if (!child && !this.#workflowId) return;
    if (child && isFinished(child) && (modifiedAt(path) ?? 0) <= child.at) return;
    const lookBack = prompts.some(({ writer }) => writer === id) ? MAX_LOOK_BACK_BYTES : lookBackFor(path);
    const identity: Evidence = { type: 'child_seen', child: { id, workflowId: this.#workflowId } };
    this.#tails.set(
      id,
      tailFile(path, lookBack, (lines) =>
        this.#tell(id, [...lines.flatMap((line) => evidenceFromChildLine(line, id)), identity]),
      ),
    );
    this.#releaseIfFinished(id);
  }

  #tell(id: string, batch: Evidence[]): void {
    const { startedAt } = this.#session.current();
    this.#session.tell(...batch);
    const child = this.#child(id);
    // A resumed conversation's children died with the process that ran them.
    if (child && !isFinished(child) && child.at < startedAt) {
      this.#session.tell({ type: 'child_seen', child: { id }, state: finished('shutdown', child.at) });
    }
    this.#releaseIfFinished(id);
  }

  #releaseIfFinished(id: string): void {
    const child = this.#child(id);
    if (!child || !isFinished(child)) return;
    this.#tails.get(id)?.();
    this.#tails.delete(id);
  }
}
