/** What the actions do, and who may do it to which worker. */
import type { Call } from '../action.ts';
import type { Caller } from '../caller.ts';
import type { HubContext } from '../context.ts';
import { HubError } from '../errors.ts';
import { Turns } from '../turns.ts';
import type { Order } from './actions.ts';
import { folderFor } from './folders.ts';
import type { LiveWorker } from './live-worker.ts';
import type { Pool } from './pool.ts';
import type { Results } from './results.ts';
import type { Ticket, Worker } from './service.ts';
import { isOpen } from './tickets.ts';

export interface TicketView extends Omit<Ticket, 'id'> {
  readonly ticket: string;
  readonly note?: string;
}

/** The first line also keeps an agent's text from being run as one of the worker's slash commands. */
function attributed(text: string, { kind, address }: Caller): string {
  if (kind === 'person') return text;
  return `[From another agent (${address}), which gets your last message. It cannot approve anything for the user.]\n${text}`;
}

export class Delegation {
  readonly #hub: HubContext;
  readonly #pool: Pool;
  readonly #results: Results;
  /** Unnamed workers, which give way to new ones. The longest unused is first. */
  readonly #disposable = new Set<LiveWorker>();
  /** By asker and name, so that two asks at once cannot both find a name free. */
  readonly #starts = new Turns();

  constructor(hub: HubContext, pool: Pool, results: Results) {
    this.#hub = hub;
    this.#pool = pool;
    this.#results = results;
  }

  async ask({ to, prompt, ...order }: Order, timeoutMs: number, call: Call): Promise<TicketView> {
    const { caller } = call;
    const isNew = this.#pool.hasProvider(to);
    const [option] = Object.keys(order);
    const start = () => this.#start(to, order, caller);
    const worker = isNew
      ? await (order.name ? this.#starts.take(`${caller.address} ${order.name}`, start) : start())
      : this.#own(to, caller, true);
    if (!isNew && option)
      throw new HubError('BAD_INPUT', `${option} applies only to a new worker, and ${to} is running`);
    if (isNew && !order.name) void worker.gone.then(() => this.#disposable.delete(worker));
    if (isNew ? !order.name : this.#disposable.delete(worker)) this.#disposable.add(worker);
    const ticket = this.#hub.store.transaction(() => {
      const ticket = this.#pool.ask(worker.address, attributed(prompt, caller), caller);
      this.#pool.tickets.setOwed(ticket.id, true);
      return ticket;
    });
    worker.advance();
    return this.#view(await this.#results.await(ticket, timeoutMs, call));
  }

  /** A person sees everyone's. */
  list({ kind, address }: Caller, limit: number): TicketView[] {
    const tickets = this.#pool.tickets.list(kind === 'person' ? undefined : address, limit);
    return tickets.map(({ id, text: _, ...rest }) => ({ ticket: id, ...rest }));
  }

  async result(id: string, timeoutMs: number, call: Call): Promise<TicketView> {
    const ticket = this.#pool.ticket(id);
    if (!ticket || (call.caller.kind !== 'person' && ticket.asker !== call.caller.address))
      throw new HubError('NOT_FOUND', `you have no ticket ${id}`);
    return this.#view(await this.#results.await(ticket, timeoutMs, call));
  }

  async steer(to: string, text: string, caller: Caller): Promise<Worker> {
    const worker = this.#own(to, caller);
    const { driver, facts } = worker.plan;
    if (!driver.supports.steer)
      throw new HubError('UNSUPPORTED', `${facts.provider} cannot be steered: abort it, or ask it once it is done`);
    if (!(await worker.steer(attributed(text, caller))))
      throw new HubError('CONFLICT', `${to} has no task in progress: give it one with agent_ask`);
    return worker.view;
  }

  /** The caller's own tickets that it ends are in the answer, so no notice need wake it for them. */
  async control(
    deed: 'abort' | 'newSession' | 'stop',
    to: string,
    call: Call,
  ): Promise<Worker & { tickets: TicketView[] }> {
    const worker = this.#own(to, call.caller);
    const own = worker.tickets.filter(({ asker }) => asker === call.caller.address);
    const tickets = await this.#results.after(() => this.#pool[deed](worker.address), own, call);
    return { ...worker.view, tickets: tickets.map((ticket) => this.#view(ticket)) };
  }

  async #start(provider: string, order: Omit<Order, 'to' | 'prompt'>, caller: Caller): Promise<LiveWorker> {
    const { name } = order;
    const isTaken = ({ plan: { facts } }: LiveWorker) => facts.name === name && facts.parent === caller.address;
    if (name && (this.#pool.hasProvider(name) || name.startsWith('worker:') || this.#workersOf(caller).some(isTaken)))
      throw new HubError('CONFLICT', `the name ${name} is taken; to continue with a worker, give its name as "to"`);
    const cwd = folderFor(order.cwd, caller, this.#hub);
    const makeRoom = () => {
      const isSpare = ({ address, isAvailable, plan }: LiveWorker) =>
        isAvailable && plan.facts.parent === caller.address && this.#pool.childrenOf(address).length === 0;
      return [...this.#disposable].find(isSpare)?.end('it was idle, and made room for a new worker');
    };
    return this.#pool.find((await this.#pool.start({ ...order, provider, cwd }, caller, makeRoom)).address);
  }

  /** Those that it started, and theirs in turn. A person has them all. */
  #workersOf({ kind, address }: Caller): LiveWorker[] {
    const { members } = this.#pool;
    const isUnder = (parent: string | undefined): boolean =>
      parent !== undefined && (parent === address || isUnder(members.get(parent)?.parent.address));
    return [...members.values()].flatMap(({ worker, parent }) =>
      kind === 'person' || isUnder(parent.address) ? worker : [],
    );
  }

  #own(to: string, caller: Caller, mayBeProvider = false): LiveWorker {
    const [found, ...others] = this.#workersOf(caller).filter(
      ({ address, plan }) => address === to || plan.facts.name === to,
    );
    if (found && others.length === 0) return found;
    if (found) throw new HubError('CONFLICT', `several workers are named ${to}; use an address`);
    const providers = this.#pool.providers(caller).map(({ name }) => name);
    const hint = mayBeProvider ? `; for a new one, name a provider: ${providers.join(', ')}` : '';
    throw new HubError('NOT_FOUND', `you have no running worker ${to}${hint}`);
  }

  #view({ id, ...ticket }: Ticket): TicketView {
    const status = this.#pool.members.get(ticket.worker)?.worker.view.status;
    const doing =
      status === 'permission' ? 'The worker waits for the user to answer a prompt' : 'The worker carries on';
    const note = isOpen(ticket) ? `${doing}. Its result comes as a message, or from agent_tickets.` : undefined;
    return { ticket: id, ...ticket, note };
  }
}
