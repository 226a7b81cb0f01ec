/** One worker: its process, its queue of tasks, and the requests that it has open. */
import { randomBytes } from 'node:crypto';
import { definedFields } from '../../core/children.ts';
import type { Catalog } from '../../history/pricing/catalog.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Answer } from '../../protocol/prompts.ts';
import { wireContext, wireTime } from '../../protocol/snapshot.ts';
import type { WorkerSettings } from '../../protocol/worker-settings.ts';
import type { Trouble } from '../../seams/agents/api-trouble.ts';
import { HubError } from '../errors.ts';
import { AgentProcess } from './agent-process.ts';
import type { Conversation, Driver, Launch, Listener, Readings, Request, TurnEnd } from './drivers/driver.ts';
import { deferred } from './drivers/json-lines.ts';
import { Meter } from './meter.ts';
import type { Ticket, Worker } from './service.ts';
import { Task } from './task.ts';
import type { Tickets } from './tickets.ts';

export interface WorkerPlan {
  readonly facts: Pick<Worker, 'address' | 'provider' | 'name' | 'cwd' | 'parent' | 'depth' | 'branch'>;
  readonly driver: Driver;
  readonly command: readonly string[];
  readonly launch: Launch;
  readonly settings: WorkerSettings;
  readonly tickets: Tickets;
  readonly catalog: Catalog;
  changed(): void;
  /** Whether a worker of its own is at work. */
  isDelegating(): boolean;
}

export interface OpenRequest extends Request {
  readonly since: number;
}

const ABORT_TIMEOUT_MS = 10_000;
const MAX_WAITING = 100;
const MAX_REPLIES = 20;
const MAX_LIMIT_WAIT_MS = 7 * 24 * 3_600_000;

export class LiveWorker {
  readonly plan: WorkerPlan;
  readonly requests = new Map<string, OpenRequest>();
  readonly #meter: Meter;
  readonly #gone = deferred<void>();
  readonly #waiting: Task[] = [];
  /** The requests whose answers are on their way. */
  readonly #answering = new Set<string>();
  replies: string[] = [];
  readings: Readings = {};
  trouble: Trouble | undefined;
  #process: AgentProcess | undefined;
  /** Nothing while the process starts or ends. */
  #conversation: Conversation | undefined;
  #task: Task | undefined;
  #timer: NodeJS.Timeout | undefined;
  #endedFor: string | undefined;
  #isOpening = false;
  #isGone = false;

  constructor(plan: WorkerPlan) {
    this.plan = plan;
    this.#meter = new Meter(plan.catalog);
  }

  get address(): string {
    return this.plan.facts.address;
  }

  get pid(): number | undefined {
    return this.#process?.pid;
  }

  get gone(): Promise<void> {
    return this.#gone.promise;
  }

  get isBusy(): boolean {
    return this.#task !== undefined || this.#waiting.length > 0;
  }

  get isAvailable(): boolean {
    return !this.isBusy && this.requests.size === 0 && this.#conversation !== undefined;
  }

  /** The open ones. */
  get tickets(): Ticket[] {
    return [this.#task, ...this.#waiting].flatMap((task) => task?.ticket ?? []);
  }

  get view(): Worker {
    const status = this.#status();
    return {
      ...this.plan.facts,
      status,
      resetsAt: status === 'limited' ? wireTime(this.trouble?.resetsAt) : undefined,
      model: this.readings.model,
      tokens: this.#meter.tokens,
      costUsd: this.#meter.usd,
      context: wireContext(this.readings),
    };
  }

  /** Starts a process with an empty conversation, in place of any that it has. */
  async open(): Promise<void> {
    const { driver, command, launch, facts } = this.plan;
    const previous = this.#process;
    if (this.#isOpening || this.#endedFor) throw new HubError('CONFLICT', `${facts.address} is starting or ending`);
    [this.#isOpening, this.#conversation] = [true, undefined];
    const reason = 'the worker was given a new session';
    if (this.#task) this.#task.abortedFor ??= reason;
    this.#dropWaiting(reason);
    await previous?.end(reason);
    await this.#task?.over.promise;
    clearTimeout(this.#timer);
    [this.replies, this.readings, this.trouble] = [[], { model: launch.model }, undefined];
    this.requests.clear();
    try {
      // Each time, since they depend on files that may have changed.
      const args = (await driver.arguments?.(launch)) ?? [];
      if (this.#endedFor) throw new Error(this.#endedFor);
      const process = new AgentProcess(driver, [...command, ...args], launch);
      this.#process = process;
      if (previous) this.plan.changed();
      void process.ended.then((why) => {
        if (this.#conversation && this.#process === process) void this.end(why, true);
      });
      const conversation = await process.open(this.#listenerFor(process));
      if (this.#endedFor) throw new Error(this.#endedFor);
      [this.#isOpening, this.#conversation] = [false, conversation];
    } catch (error) {
      await this.end(messageOf(error));
      throw new HubError('FAILED', `${facts.provider} did not start: ${messageOf(error)}`);
    }
    this.advance();
  }

  /** With no asker it is a message, and has no ticket. */
  enqueue(prompt: string, asker?: string): Ticket | undefined {
    const { facts, tickets, catalog } = this.plan;
    if (this.#endedFor) throw new HubError('NOT_FOUND', `${facts.address} has ended: ${this.#endedFor}`);
    if (this.#waiting.length >= MAX_WAITING)
      throw new HubError('LIMIT_REACHED', `${facts.address} already has ${MAX_WAITING} tasks waiting`);
    const ticket = asker === undefined ? undefined : tickets.add(facts, asker);
    this.#waiting.push(new Task(prompt, ticket, catalog));
    // Later, so that the asker has its ticket, and its transaction has ended, before anything happens to it.
    setImmediate(() => this.advance());
    return ticket;
  }

  /** Returns whether there was a turn to join, and the agent can be steered. */
  async steer(text: string): Promise<boolean> {
    if (!this.#task) this.advance();
    const steered = this.#task && !this.#task.abortedFor ? this.#conversation?.steer?.(text) : undefined;
    if (steered) await this.#process?.whileAlive(steered);
    return steered !== undefined;
  }

  /** An agent that will not stop is ended. */
  async abort(reason: string): Promise<void> {
    this.#dropWaiting(reason);
    await this.#abortTask(reason);
    this.plan.changed();
  }

  async answer(id: string, answer: Answer): Promise<void> {
    const request = this.requests.get(id);
    if (!request?.answers.includes(answer.kind) || this.#answering.has(id))
      throw new Error('the prompt is no longer open');
    this.#answering.add(id);
    try {
      await request.answer(answer);
    } finally {
      this.#answering.delete(id);
    }
    this.requests.delete(id);
    this.plan.changed();
  }

  async end(reason: string, hasDied = false): Promise<void> {
    if (this.#endedFor) return this.gone;
    this.#endedFor = reason;
    this.#conversation = undefined;
    clearTimeout(this.#timer);
    if (this.#task && !hasDied) this.#task.abortedFor ??= reason;
    this.#dropWaiting(reason);
    await this.#process?.end(reason);
    await this.#task?.over.promise;
    this.requests.clear();
    this.#isGone = true;
    this.#gone.resolve();
    this.plan.changed();
  }

  #status(): Worker['status'] {
    if (this.#isGone) return 'gone';
    if (this.requests.size > 0) return 'permission';
    if (this.isBusy) return 'working';
    if (!this.trouble) return 'idle';
    return this.trouble.kind === 'limit' ? 'limited' : 'error';
  }

  #dropWaiting(reason: string): void {
    for (const { ticket } of this.#waiting.splice(0))
      if (ticket) this.plan.tickets.settle(ticket, { state: 'aborted', error: `it never began: ${reason}` });
  }

  async #abortTask(reason: string): Promise<void> {
    const task = this.#task;
    if (!task) return;
    task.abortedFor ??= reason;
    const timer = setTimeout(() => void this.end('it did not stop when told to'), ABORT_TIMEOUT_MS);
    this.#interrupt(task);
    await task.over.promise;
    clearTimeout(timer);
  }

  /** A refusal means that the turn has just ended, or else the abort's timer deals with it. */
  #interrupt(task: Task): void {
    if (task === this.#task) this.#conversation?.abort().catch(() => {});
  }

  #after(ms: number, deed: () => unknown): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(deed, ms);
  }

  /** Begins the next task, if it can. */
  advance(): void {
    const [process, conversation] = [this.#process, this.#conversation];
    if (this.#task || !process || !conversation) return;
    this.#task = this.#waiting.shift();
    if (this.#task) void this.#run(this.#task, process, conversation);
    else this.#rest();
    this.plan.changed();
  }

  /** One that is limited is kept until it could work again. */
  #rest(): void {
    const limitedMs = (this.trouble?.resetsAt ?? 0) - Date.now();
    if (limitedMs <= 0) {
      this.#after(this.plan.settings.idle, () =>
        this.isBusy || this.requests.size > 0 || this.plan.isDelegating()
          ? this.#rest()
          : this.end('it was idle for too long'),
      );
      return;
    }
    this.#after(Math.min(limitedMs, MAX_LIMIT_WAIT_MS), () => {
      this.trouble = undefined;
      this.advance();
    });
  }

  async #run(task: Task, process: AgentProcess, conversation: Conversation): Promise<void> {
    const { tickets, settings } = this.plan;
    this.trouble = undefined;
    this.#after(settings.max_task, () => this.#abortTask('it ran for longer than workers.max_task'));
    const end = await (async (): Promise<TurnEnd> => {
      if (task.ticket) tickets.begin(task.ticket);
      return process.whileAlive(conversation.prompt(task.prompt));
    })().catch((error): TurnEnd => ({ error: messageOf(error) }));
    this.trouble = end.trouble;
    this.#task = undefined;
    if (task.abortedFor) this.requests.clear();
    if (task.ticket) tickets.settle(task.ticket, task.outcome(end));
    task.over.resolve();
    this.advance();
  }

  #listenerFor(process: AgentProcess): Listener {
    return {
      said: (text) => {
        if (text.trim() === '') return;
        this.replies = [...this.replies, text].slice(-MAX_REPLIES);
        this.#task?.said(text);
      },
      usedTool: (name) => this.#task?.usedTool(name),
      spent: (billable) => {
        this.#meter.add(billable);
        this.#task?.meter.add(billable);
      },
      measured: (readings) => {
        this.readings = { ...this.readings, ...definedFields(readings) };
      },
      asks: (request) => {
        const task = this.#task;
        // It crossed the abort on the way, and the agent would wait for its answer.
        if (task?.abortedFor) setImmediate(() => this.#interrupt(task));
        if (task?.abortedFor || process !== this.#process) return () => {};
        const id = randomBytes(8).toString('hex');
        this.requests.set(id, { ...request, since: Date.now() });
        this.plan.changed();
        return () => this.requests.delete(id) && this.plan.changed();
      },
      broke: (reason) => void process.end(reason),
    };
  }
}
