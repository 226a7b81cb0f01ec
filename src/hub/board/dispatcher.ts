/** Giving cards to seats, and taking them back finished. */
import { existsSync } from 'node:fs';
import type { Column, PlanDetail, Role } from '../../protocol/board.ts';
import { messageOf } from '../../protocol/errors.ts';
import type { Delivery } from '../../protocol/prompts.ts';
import { attempt } from '../../seams/process/files.ts';
import type { Caller } from '../caller.ts';
import { HubError } from '../errors.ts';
import type { Peers } from '../peers/service.ts';
import { Signal } from '../signal.ts';
import { Turns } from '../turns.ts';
import { type Briefing, dispatchPrompt, standingOrders } from './briefing.ts';
import { columnOfRole, roleFor } from './columns.ts';
import { waitsOf } from './dependencies.ts';
import type { Ground } from './ground.ts';
import { entering, followersOf, UNFINISHED } from './lifecycle.ts';
import { readPlanText } from './plan-folder.ts';
import { type Changes, isReadable, now, type PlanRow } from './plan-table.ts';
import type { Seat, Seats } from './seats.ts';
import type { View } from './view.ts';
import type { Worktrees } from './worktrees.ts';

export interface Order {
  readonly planId: string;
  readonly seat: Seat;
  /** By default, the one that its complexity picks. */
  readonly column?: Column;
  /** Who hears of its completion. */
  readonly dispatcher?: string;
}

interface Parts {
  readonly ground: Ground;
  readonly seats: Seats;
  readonly worktrees: Worktrees;
  readonly view: View;
  readonly peers: Peers;
}

/** The prompt may have arrived, so its card must not go to anyone else. */
class Unconfirmed extends HubError {}

export class Dispatcher {
  readonly completed = new Signal<PlanDetail>();
  readonly #parts: Parts;
  readonly #queues = new Turns();
  readonly #underWay = new Set<string>();
  readonly #promptCounts = new Map<string, number>();

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  routedColumn({ complexity }: PlanRow): Column {
    return columnOfRole(roleFor(complexity, this.#parts.ground.settings));
  }

  roleOf({ id, role }: Column): Role {
    if (!role) throw new HubError('BAD_INPUT', `no role works on ${id}; move the card there instead`);
    return role;
  }

  refuseUnfit(row: PlanRow): void {
    const obstacle = this.#obstacle(row);
    if (obstacle) throw new HubError('CONFLICT', `${row.file} cannot be dispatched: ${obstacle}`);
  }

  /** The card is taken before anything is sent, so that neither a race nor a crash sends it twice. */
  async assign<Result>(
    { planId, seat, column, dispatcher }: Order,
    deliver: (briefing: Briefing) => Result | Promise<Result>,
  ): Promise<Result> {
    const { ground, worktrees } = this.#parts;
    const { store, plans } = ground;
    const row = plans.get(planId);
    const target = column ?? this.routedColumn(row);
    const role = this.roleOf(target);
    this.refuseUnfit(row);
    if (this.#underWay.has(planId)) throw new HubError('CONFLICT', `${planId} is being dispatched already`);
    const dispatchedAt = now();
    const briefing = {
      row: { ...row, dispatchedAt },
      role,
      worktree: worktrees.activeFor(row),
      subtasks: plans.subtasksOf(planId),
    };
    const holder = {
      seatAddress: seat.address,
      seatName: seat.name,
      seatProvider: seat.provider,
      dispatcher: dispatcher ?? null,
    };
    const claim = { ...UNFINISHED, ...holder, role, dispatchedAt, reportDue: 1 };
    const undo = store.transaction(() =>
      [row, ...followersOf(ground, row)].map((card) => {
        const changes = card === row ? { ...entering(ground, target.id), ...claim } : entering(ground, target.id);
        plans.update(card.planId, changes);
        return () => this.#takeBack(card, changes);
      }),
    );
    this.#underWay.add(planId);
    try {
      return await deliver(briefing);
    } catch (error) {
      if (error instanceof Unconfirmed) {
        throw new HubError(
          error.code,
          `${error.message}. It keeps ${planId} until the card is moved or dispatched again`,
          { planId },
        );
      }
      store.transaction(() => undo.map((takeBack) => takeBack()));
      throw error;
    } finally {
      this.#underWay.delete(planId);
    }
  }

  promptFor(briefing: Briefing, note?: string): string {
    const { root, file } = briefing.row;
    try {
      return dispatchPrompt(briefing, readPlanText(root, file), note);
    } catch (error) {
      throw new HubError('CONFLICT', `${file} cannot be dispatched: ${messageOf(error)}`);
    }
  }

  ordersFor({ team }: Seat, caller: Caller): string | undefined {
    return team ? standingOrders(team, attempt(() => this.#parts.seats.resolve(team, caller))?.address) : undefined;
  }

  /** Throws unless the seat's agent took the text. */
  async deliver(seat: Seat, text: string, caller: Caller): Promise<Delivery & { promptSeq: number }> {
    const delivery = await this.#parts.peers.prompt(seat.address, text, caller).catch((error) => {
      // The hub's own refusals come before anything is sent.
      throw error instanceof HubError
        ? error
        : new Unconfirmed('FAILED', `${seat.name} may not have the prompt: ${messageOf(error)}`);
    });
    if (delivery.outcome === 'unsupported')
      throw new HubError('CONFLICT', `${seat.name} takes no prompt from outside: ${delivery.detail}`);
    const promptSeq = this.promptCountOf(seat) + 1;
    this.#promptCounts.set(seat.address, promptSeq);
    return { ...delivery, promptSeq };
  }

  promptCountOf({ address }: Seat): number {
    return this.#promptCounts.get(address) ?? 0;
  }

  /** A seat that takes a card itself gets the prompt in the reply. Sent as well, it would be read again after the work. */
  dispatch(order: Order, caller: Caller): Promise<{ delivery: Delivery['outcome'] | 'returned'; prompt?: string }> {
    return this.assign({ dispatcher: caller.address, ...order }, async (briefing) => {
      const prompt = this.promptFor(briefing, this.ordersFor(order.seat, caller));
      if (order.seat.address === caller.address) return { delivery: 'returned', prompt };
      return { delivery: (await this.deliver(order.seat, prompt, caller)).outcome };
    });
  }

  /** The staged cards in order, as those that can go and those that cannot yet. */
  queue(root: string): { ready: PlanRow[]; waiting: PlanRow[] } {
    const { ground } = this.#parts;
    const waits = waitsOf(ground, root);
    const staged = ground.plans
      .onBoard(root)
      .filter(({ kanbanColumn, featureId }) => kanbanColumn === 'STAGING' && !featureId);
    const isReady = (row: PlanRow) => !waits.has(row.planId) && !this.#obstacle(row);
    return { ready: staged.filter(isReady), waiting: staged.filter((row) => !isReady(row)) };
  }

  /** One at a time, so that a card whose delivery fails is there again for the next caller. */
  next(root: string, seat: Seat, caller: Caller) {
    return this.#queues.take(root, async () => {
      const { ground, view } = this.#parts;
      const {
        ready: [row],
        waiting,
      } = this.queue(root);
      if (!row)
        return {
          dispatched: null,
          reason: 'queue empty',
          waiting: waiting.length > 0 ? waiting.map(({ planId }) => planId) : undefined,
        };
      const sent = await this.dispatch({ planId: row.planId, seat }, caller);
      return { dispatched: { ...view.plan(ground.plans.get(row.planId), caller), ...sent } };
    });
  }

  /** Once for each dispatch. */
  complete(
    row: PlanRow,
    { outcome, note }: { outcome?: string; note?: string },
    by?: Caller,
  ): { completedAt: string; idempotent: boolean } {
    const { ground, view } = this.#parts;
    const { planId } = row;
    if (row.completedAt) return { completedAt: row.completedAt, idempotent: true };
    const completedAt = now();
    ground.store.transaction(() => {
      ground.plans.update(planId, { completedAt, dispatchedAt: null, outcome: outcome ?? null, note: note ?? null });
      if (row.dispatchedAt && row.dispatcher !== by?.address) this.tellDispatcher(row, 'is posted as finished');
    });
    this.completed.emit(view.detail(ground.plans.get(planId)));
    return { completedAt, idempotent: false };
  }

  /** Only a session or worker is told: a person has the board before them. */
  tellDispatcher({ planId, dispatcher, seatAddress, seatName }: PlanRow, news: string): void {
    const { seats, peers } = this.#parts;
    if (dispatcher === seatAddress || !dispatcher || !seats.reachable().some(({ address }) => address === dispatcher))
      return;
    peers.notify(dispatcher, `Plan ${planId}, which you gave to ${JSON.stringify(seatName)}, ${news}. See board_read.`);
  }

  #obstacle(row: PlanRow): string | null {
    if (!isReadable(row)) return row.missingSince ? 'its file has gone' : row.problem;
    const path = this.#parts.worktrees.activeFor(row)?.path;
    return path && !existsSync(path) ? `its worktree ${path} has gone; clean that up first` : null;
  }

  /** Unless someone has moved or deleted the card meanwhile. */
  #takeBack(before: PlanRow, changes: Changes): void {
    const { plans } = this.#parts.ground;
    if (plans.find(before.planId)?.kanbanColumn !== changes.kanbanColumn) return;
    plans.update(
      before.planId,
      Object.fromEntries(Object.keys(changes).map((name) => [name, before[name as keyof Changes]])),
    );
  }
}
