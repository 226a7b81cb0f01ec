import type { Evidence } from '../../../core/evidence.ts';
import { MAIN, type QuotaWindow } from '../../../core/session.ts';
import { tailFile } from '../../process/file-tail.ts';
import type { Stop } from '../../process/native.ts';
import { troubleSeen } from '../trouble-evidence.ts';
import { ASYNC_QUESTION, whatItMayAsk } from './calls.ts';
import { type Approver, type Fault, parseRolloutLine, type RolloutEvent } from './rollout.ts';
import { ROLLOUT } from './threads.ts';
import type { Tui } from './tui.ts';

const LOOK_BACK_BYTES = 512 * 1024;

type Dated<Type = RolloutEvent['type']> = RolloutEvent & { type: Type; at: number };

export interface RolloutListener {
  /** A turn that ended while it was watched. The texts are the listener's to forget. */
  exchanged(prompt: string, reply: string): void;
  /** New lines have been told to the session. */
  caughtUp(): void;
}

/** Tells a session what one thread's rollout says. */
export class RolloutFollower {
  readonly path: string;
  approver: Approver | undefined;
  readonly #tui: Tui;
  readonly #writer: string;
  readonly #listener: RolloutListener;
  /** A turn from before the thread was loaded has ended, whatever its last line says. */
  readonly #loadedAt: number;
  readonly #followedAt = Date.now();
  readonly #openCalls = new Map<string, { at: number; isEscalated: boolean }>();
  #stop: Stop = () => {};
  #quota: readonly QuotaWindow[] = [];
  #prompt = '';
  #respondedAt = 0;
  #hasEnded = false;

  constructor(tui: Tui, writer: string, path: string, loadedAt: number, listener: RolloutListener) {
    this.path = path;
    this.#tui = tui;
    this.#writer = writer;
    this.#loadedAt = loadedAt;
    this.#listener = listener;
  }

  start(): void {
    this.#stop = tailFile(this.#tui.reach(this.path), LOOK_BACK_BYTES, (lines) => {
      const batch = lines.flatMap((line) => {
        const event = parseRolloutLine(line);
        return event ? this.#evidenceOf(event) : [];
      });
      if (batch.length === 0) return;
      this.#tui.session.tell(...batch);
      this.#listener.caughtUp();
    });
  }

  stop(): void {
    this.#stop();
  }

  /** Whether the call asks to leave the sandbox. */
  isEscalated(callId: string | undefined): boolean {
    return this.#openCalls.get(callId ?? '')?.isEscalated ?? false;
  }

  #evidenceOf(event: Dated): Evidence[] {
    const isMain = this.#writer === MAIN;
    if (event.type === 'settings') {
      this.approver = event.approver;
      return isMain ? [{ type: 'usage_seen', usage: { model: event.model } }] : [];
    }
    if (event.type === 'counted') {
      this.#quota = event.usage.quota ?? this.#quota;
      return [{ type: 'usage_seen', usage: isMain ? event.usage : { quota: event.usage.quota } }];
    }
    return event.at < this.#loadedAt ? [] : this.#progressOf(event);
  }

  #progressOf(event: Dated): Evidence[] {
    const { at } = event;
    const writer = this.#writer;
    switch (event.type) {
      case 'turn_started':
        this.#hasEnded = false;
        return this.#working(at);
      case 'turn_ended':
        return this.#ended(event);
      case 'prompted':
        this.#prompt ||= event.text;
        return writer === MAIN ? [{ type: 'user_prompted', at }] : [];
      case 'responded': {
        // The model answers only once it has every earlier result, even one whose line was too long to read.
        const answered = [...this.#openCalls].filter(([, call]) => call.at <= this.#respondedAt);
        this.#respondedAt = at;
        return [...answered.map(([callId]) => this.#returned(callId, at)), ...this.#working(at)];
      }
      case 'called': {
        const { call, isEscalated } = event;
        this.#openCalls.set(call.callId ?? '', { at, isEscalated });
        const mayAsk = whatItMayAsk(call.tool);
        return [...this.#working(at), { type: 'call_started', call: { ...call, writer, at, mayAsk } }];
      }
      case 'returned':
        return [this.#returned(event.callId, at)];
      case 'asked': {
        const question = { writer, callId: event.id, tool: ASYNC_QUESTION, since: at, sticky: true };
        return [this.#tui.waiting({ ...question, attention: 'user_input' })];
      }
      default:
        return [];
    }
  }

  #working(at: number): Evidence[] {
    return this.#hasEnded ? [] : this.#tui.working(this.#writer, ROLLOUT, at);
  }

  #returned(callId: string, at: number): Evidence {
    this.#openCalls.delete(callId);
    return { type: 'call_finished', call: { writer: this.#writer, callId }, at };
  }

  #ended({ at, outcome, fault, reply }: Dated<'turn_ended'>): Evidence[] {
    if (this.#writer === MAIN && reply && at >= this.#followedAt) this.#listener.exchanged(this.#prompt, reply);
    this.#prompt = '';
    this.#hasEnded = true;
    this.#openCalls.clear();
    return [this.#tui.resting(this.#writer, ROLLOUT, at, outcome), ...(fault ? [this.#faulted(fault, at)] : [])];
  }

  #faulted(kind: Fault, at: number): Evidence {
    const resets = this.#quota.map(({ usedPercent = 0, resetsAt = 0 }) => (usedPercent >= 100 ? resetsAt : 0));
    const resetsAt = Math.max(...resets);
    return troubleSeen({ kind, at, resetsAt: resetsAt > at ? resetsAt : undefined }, ROLLOUT);
  }
}
