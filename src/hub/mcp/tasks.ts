/** MCP Tasks, kept in the store so that their results outlast the hub. Each belongs to the caller that began it. */
import type {
  CallToolResult,
  ElicitResult,
  InputResponses,
  ServerContext,
  ServerExtension,
} from '@modelcontextprotocol/server';
import {
  type CreateTaskParams,
  type DetailedTask,
  InMemoryTaskStore,
  type Task,
  type TaskAccess,
  type TaskHandle,
  type TaskStore,
  TasksExtension,
} from '@modelcontextprotocol/server/ext/tasks';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { HubError } from '../errors.ts';
import { KEPT_MS } from '../operations.ts';
import type { Store } from '../store.ts';
import type { McpConnection } from './parts.ts';
import { toolError } from './results.ts';
import type { RunningCall } from './running-call.ts';

const POLL_MS = 1000;
const KEPT_PER_CALLER = 1000;
const INTERRUPTED = 'the hub stopped while this task ran; it may or may not have taken effect, and is never run again';

async function follow(call: RunningCall, task: TaskHandle): Promise<void> {
  task.signal.addEventListener('abort', call.abort);
  for (let round = 1; ; round++) {
    const step = await call.step();
    if ('result' in step) return task.complete(step.result);
    const key = `question-${round}`;
    const answers = await task.requireInput({ [key]: { method: 'elicitation/create', params: step.params } });
    step.answer(answers[key] as ElicitResult);
  }
}

export class Tasks implements TaskStore {
  readonly #store: Store;
  /** The SDK's store runs each live task's states. It cannot forget one task, so each has its own. */
  readonly #live = new Map<string, InMemoryTaskStore>();

  constructor(store: Store) {
    this.#store = store;
    store.migrate('tasks', [
      `CREATE TABLE tasks (id TEXT PRIMARY KEY, caller TEXT NOT NULL, created_at INTEGER NOT NULL, task TEXT NOT NULL) STRICT;
      CREATE INDEX tasks_by_caller ON tasks (caller, created_at);
      CREATE INDEX tasks_by_age ON tasks (created_at)`,
    ]);
  }

  /** The extension needs its principal at once, so the caller is found on the way in. */
  extensionFor(connection: McpConnection): ServerExtension {
    const addresses = new WeakMap<AbortSignal, string>();
    const extension = new TasksExtension(this, { principal: ({ mcpReq }) => addresses.get(mcpReq.signal) });
    return {
      id: extension.id,
      setup(server) {
        extension.setup(server);
        for (const method of ['tasks/get', 'tasks/update', 'tasks/cancel']) {
          server.use(method, async (message, request, next) => {
            addresses.set(request.mcpReq.signal, (await connection.callerOf(request)).address);
            return next(message, request);
          });
        }
      },
    };
  }

  /** Lets the call carry on as a task, and returns the handle that answers the request. */
  async adopt(call: RunningCall, request: ServerContext): Promise<CallToolResult> {
    const principal = call.caller.address;
    const extension = new TasksExtension(this, { principal: () => principal });
    const handle = await extension.create(request, { ttlMs: KEPT_MS, pollIntervalMs: POLL_MS });
    const task = this.#live.get(handle.taskId)?.handle(handle.taskId) as TaskHandle;
    follow(call, task)
      .catch((error) => task.complete(toolError(error)))
      .then(() => this.#settle(task.taskId, { principal }))
      .catch((error) => log(`task ${task.taskId}: ${messageOf(error)}`));
    return handle;
  }

  /** What is stored first is what a crash would leave true. */
  async create(params: CreateTaskParams): Promise<Task> {
    const live = new InMemoryTaskStore();
    const task = await live.create(params);
    const caller = params.principal ?? '';
    const interrupted = {
      ...task,
      status: 'completed',
      result: toolError(new HubError('OUTCOME_UNKNOWN', INTERRUPTED)),
    };
    const store = this.#store;
    store.transaction(() => {
      store.run('INSERT INTO tasks VALUES (?, ?, ?, ?)', task.taskId, caller, Date.now(), JSON.stringify(interrupted));
      store.run('DELETE FROM tasks WHERE created_at < ?', Date.now() - KEPT_MS);
      const surplus = 'SELECT id FROM tasks WHERE caller = ? ORDER BY created_at DESC LIMIT -1 OFFSET ?';
      store.run(`DELETE FROM tasks WHERE id IN (${surplus})`, caller, KEPT_PER_CALLER);
    });
    this.#live.set(task.taskId, live);
    return task;
  }

  async get(id: string, access?: TaskAccess): Promise<DetailedTask | undefined> {
    const live = this.#live.get(id);
    if (live) return live.get(id, access);
    const sql = 'SELECT task FROM tasks WHERE id = ? AND caller = ?';
    const row = this.#store.get<{ task: string }>(sql, id, access?.principal ?? null);
    return row && JSON.parse(row.task);
  }

  async update(id: string, answers: InputResponses, access?: TaskAccess): Promise<boolean> {
    return this.#live.get(id)?.update(id, answers, access) ?? (await this.get(id, access)) !== undefined;
  }

  async cancel(id: string, access?: TaskAccess): Promise<boolean> {
    if (await this.#live.get(id)?.cancel(id, access)) await this.#settle(id, access);
    return (await this.get(id, access)) !== undefined;
  }

  async #settle(id: string, access?: TaskAccess): Promise<void> {
    const live = this.#live.get(id);
    const task = await live?.get(id, access);
    if (task) this.#store.run('UPDATE tasks SET task = ? WHERE id = ?', JSON.stringify(task), id);
    this.#live.delete(id);
    live?.close();
  }
}
