/** Every live worker, and the limits on starting one. */
import { randomBytes } from 'node:crypto';
import { statSync } from 'node:fs';
import { loadCatalog } from '../../history/pricing/catalog.ts';
import { codeOf } from '../../protocol/errors.ts';
import type { Delivery } from '../../protocol/prompts.ts';
import { NO_WORKERS, type WorkerSettings } from '../../protocol/worker-settings.ts';
import { watchDeath } from '../../seams/process/death.ts';
import { attempt } from '../../seams/process/files.ts';
import { keepersAbove } from '../../seams/process/keeper.ts';
import type { Environment } from '../../seams/process/proc.ts';
import type { Caller } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import { git } from '../git/run.ts';
import { addWorktree, removeWorktree, type Worktree } from '../git/worktree.ts';
import { isGranted, requireGrant } from '../grants.ts';
import { Signal } from '../signal.ts';
import { type Provider, providersIn } from './drivers/registry.ts';
import { environmentOf, findProgram, withInstallFolders } from './environment.ts';
import { isWithin } from './folders.ts';
import { LiveWorker } from './live-worker.ts';
import type { Ticket, Worker, WorkerOrder, WorkerProvider, Workers } from './service.ts';
import { Tickets } from './tickets.ts';

export interface Member {
  readonly worker: LiveWorker;
  /** Who started it. */
  readonly parent: Caller;
  readonly startedAt: number;
  /** The asker's, before any setting was added. Its own workers get it in turn. */
  readonly environment: Environment;
}

export class Pool implements Workers {
  readonly changed = new Signal<Worker>();
  /** Anything about it may have changed. */
  readonly touched = new Signal<Member>();
  readonly settled: Signal<Ticket>;
  readonly tickets: Tickets;
  readonly members = new Map<string, Member>();
  readonly #hub: HubContext;
  readonly #settings: WorkerSettings;
  readonly #providers: ReadonlyMap<string, Provider>;
  /** Counted against the limit, and not yet members. */
  #preparing = 0;

  constructor(hub: HubContext) {
    this.#hub = hub;
    this.#settings = hub.config.workers;
    this.#providers = providersIn(this.#settings);
    this.tickets = new Tickets(hub);
    this.settled = this.tickets.settled;
  }

  providers(caller: Caller): WorkerProvider[] {
    const inherited = this.#inheritedBy(caller);
    return [...this.#providers.values()]
      .filter(({ name }) => isGranted(caller, name))
      .map((provider) => ({
        name: provider.name,
        protocol: provider.driver.protocol,
        installed: findProgram(provider.command[0] ?? '', this.#environmentFor(provider, inherited)) !== undefined,
        supports: provider.driver.supports,
      }));
  }

  list(): Worker[] {
    return [...this.members.values()].map(({ worker }) => worker.view);
  }

  above(pid: number): Worker | undefined {
    const keepers = this.members.size > 0 ? keepersAbove(pid) : [];
    return [...this.members.values()].find(({ worker }) => keepers.includes(worker.pid ?? 0))?.worker.view;
  }

  hasProvider(name: string): boolean {
    return this.#providers.has(name);
  }

  /** At the limit, `makeRoom` may end a worker. */
  async start(order: WorkerOrder, caller: Caller, makeRoom?: () => Promise<void> | undefined): Promise<Worker> {
    const { max } = this.#settings;
    const provider = this.#admit(order, caller);
    while (this.members.size + this.#preparing >= max) {
      const ending = makeRoom?.();
      if (!ending)
        throw new HubError('LIMIT_REACHED', `${max} workers are running, which is workers.max: reuse or stop one`);
      await ending;
    }
    this.#preparing++;
    const member = await this.#prepare(provider, order, caller).finally(() => this.#preparing--);
    const { worker } = member;
    this.members.set(worker.address, member);
    const opened = worker.open();
    this.#endWithParent(member);
    await opened;
    return worker.view;
  }

  ask(address: string, prompt: string, caller: Caller): Ticket {
    const worker = this.find(address);
    requireGrant(caller, worker.plan.facts.provider);
    return worker.enqueue(prompt, caller.address) as Ticket;
  }

  async tell(address: string, text: string): Promise<Delivery> {
    const worker = this.find(address);
    const outcome = worker.isBusy ? 'queued' : 'delivered';
    if (!(await worker.steer(text).catch(() => false))) worker.enqueue(text);
    return { outcome };
  }

  ticket(id: string): Ticket | undefined {
    return this.tickets.get(id);
  }

  replies(address: string, count: number): string[] {
    return this.find(address).replies.slice(-count);
  }

  async abort(address: string): Promise<void> {
    await this.find(address).abort('it was aborted');
  }

  async newSession(address: string): Promise<void> {
    await this.find(address).open();
  }

  async stop(address: string): Promise<void> {
    await this.find(address).end('the worker was stopped');
  }

  find(address: string): LiveWorker {
    const member = this.members.get(address);
    if (!member) throw new HubError('NOT_FOUND', `there is no worker ${address.slice(0, 200)}; it may have ended`);
    return member.worker;
  }

  childrenOf(address: string): LiveWorker[] {
    return [...this.members.values()].flatMap(({ worker, parent }) => (parent.address === address ? worker : []));
  }

  #inheritedBy(caller: Caller): Environment {
    return this.members.get(caller.address)?.environment ?? environmentOf(caller);
  }

  #environmentFor({ env }: Provider, inherited: Environment): Environment {
    return withInstallFolders({ ...inherited, ...this.#settings.env, ...env });
  }

  #depthUnder(caller: Caller): number {
    return caller.kind === 'worker' ? this.find(caller.address).plan.facts.depth + 1 : 1;
  }

  #admit(order: WorkerOrder, caller: Caller): Provider {
    const { max, max_depth, onward } = this.#settings;
    requireGrant(caller, order.provider);
    if (this.#settings === NO_WORKERS)
      throw new HubError('UNSUPPORTED', 'no worker starts while config.json has a fault: see `switchboard-ctl doctor`');
    if (max === 0) throw new HubError('FORBIDDEN', 'workers are turned off, since workers.max is 0');
    const provider = this.#providers.get(order.provider);
    if (!provider) {
      const known = [...this.#providers.keys()].join(', ');
      throw new HubError('NOT_FOUND', `no provider is named ${order.provider.slice(0, 200)} (known: ${known})`);
    }
    if (caller.kind === 'worker' && !onward)
      throw new HubError('FORBIDDEN', 'a worker may not start workers, since workers.onward is off: do it yourself');
    if (this.#depthUnder(caller) > max_depth)
      throw new HubError(
        'LIMIT_REACHED',
        `delegation is ${max_depth} deep, which is workers.max_depth: do it yourself`,
      );
    if (!attempt(() => statSync(order.cwd).isDirectory()))
      throw new HubError('BAD_INPUT', `${order.cwd} is not a folder`);
    return provider;
  }

  async #prepare(provider: Provider, order: WorkerOrder, caller: Caller): Promise<Member> {
    const { driver, command: [name = '', ...args] = [] } = provider;
    const inherited = this.#inheritedBy(caller);
    const environment = this.#environmentFor(provider, inherited);
    const program = findProgram(name, environment);
    if (!program) {
      const remedy = `install it, or give its full path as workers.providers.${provider.name}.command`;
      throw new HubError('UNSUPPORTED', `${name} was not found: ${remedy}`);
    }
    const depth = this.#depthUnder(caller);
    const id = randomBytes(4).toString('hex');
    const label = order.name ?? `${provider.name}-${id.slice(0, 4)}`;
    const worktree = order.worktree ? await addWorktree(order.cwd, label) : undefined;
    const launch = { cwd: worktree?.path ?? order.cwd, model: order.model ?? provider.model, environment };
    const address = `worker:${id}`;
    let status: Worker['status'] | undefined;
    const worker = new LiveWorker({
      facts: {
        address,
        provider: provider.name,
        name: label,
        cwd: launch.cwd,
        parent: caller.address,
        depth,
        branch: worktree?.branch,
      },
      driver,
      command: [program, ...args],
      launch,
      settings: this.#settings,
      tickets: this.tickets,
      catalog: loadCatalog(),
      isDelegating: () => this.childrenOf(address).some(({ isBusy, plan }) => isBusy || plan.isDelegating()),
      changed: () => {
        const { view } = worker;
        if (view.status === 'gone') this.members.delete(address);
        this.touched.emit(member);
        if (view.status === status) return;
        status = view.status;
        this.changed.emit(view);
        this.#hub.stale.emit('workers');
      },
    });
    const member = { worker, parent: caller, startedAt: Date.now(), environment: inherited };
    if (worktree) void worker.gone.then(() => this.#removeIfUntouched(worktree)).catch(() => {});
    return member;
  }

  /** Once the last worker in it has gone. One with commits or files of any kind, even ignored ones, stays. */
  async #removeIfUntouched(worktree: Worktree): Promise<void> {
    const tenant = this.list().find(({ cwd }) => isWithin(cwd, worktree.path));
    if (tenant) return this.find(tenant.address).gone.then(() => this.#removeIfUntouched(worktree));
    // With status.showUntrackedFiles off, git would hide the ignored ones too.
    const left = await git(worktree.path, 'status', '--porcelain', '--ignored', '--untracked-files=normal');
    if (left === '') await removeWorktree(worktree);
  }

  /** Nobody is left to take the results. A person, token or script can come back, so theirs end only when idle. */
  #endWithParent({ worker, parent }: Member): void {
    const end = () => void worker.end('whoever started the worker has gone');
    if (parent.kind === 'worker') void (this.members.get(parent.address)?.worker.gone ?? Promise.resolve()).then(end);
    if (parent.kind === 'token') {
      const { tokens } = this.#hub;
      const endIfRevoked = () => tokens.at(parent.address) ?? end();
      void worker.gone.then(tokens.revoked.on(endIfRevoked));
      endIfRevoked();
    }
    if (parent.kind !== 'session' || parent.pid === undefined) return;
    try {
      void worker.gone.then(watchDeath(parent.pid, end));
    } catch (error) {
      if (codeOf(error) === 'ESRCH') end();
    }
  }
}
