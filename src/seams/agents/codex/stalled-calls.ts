/**
 * Finds waits where the shared server cannot be asked. A rollout records no approval, but a command with neither a
 * result nor a process is being held up, and the birth of its process is the sign that it was approved.
 */
import type { Evidence } from '../../../core/evidence.ts';
import { MAIN, type OpenCall } from '../../../core/session.ts';
import type { Stop } from '../../process/native.ts';
import { watchTerminalOutput } from '../../process/terminal-output.ts';
import { words } from '../arguments.ts';
import { COMMAND } from './calls.ts';
import { runningCalls } from './host.ts';
import type { Approver } from './rollout.ts';
import type { Tui } from './tui.ts';

/** How long a call that is expected to ask, and one that is not, may take to get going. */
const EXPECTED_STALL_MS = 400;
const STALL_MS = 1500;
const REVIEW_GRACE_MS = 30_000;
/** Time for another of the user's hooks to decide. */
const HOOK_GRACE_MS = 200;
/** After the screen's last change, a command's process is looked for at waits that double between these. */
const FIRST_LOOK_MS = 250;
const LAST_LOOK_MS = 4000;

/** They return at once unless they wait for the user. */
const INSTANT_TOOLS = words('apply_patch request_permissions request_user_input');

/** When a request for approval, if still open, must be the user's to answer. */
export function redFrom(approver: Approver | undefined, askedAt: number): number {
  return askedAt + (approver === 'user' ? HOOK_GRACE_MS : REVIEW_GRACE_MS);
}

export interface CallContext {
  approverOf(writer: string): Approver | undefined;
  isEscalated(call: OpenCall): boolean;
}

export class StalledCalls {
  /** Hooks are announcing calls, so they would announce a request for approval too. */
  hasHooks = false;
  readonly #tui: Tui;
  readonly #context: CallContext;
  readonly #watchedFrom = Date.now();
  #timer: NodeJS.Timeout | undefined;
  #lookTimer: NodeJS.Timeout | undefined;
  #stopWatch: Stop | undefined;
  #doubtsChild = false;

  constructor(tui: Tui, context: CallContext) {
    this.#tui = tui;
    this.#context = context;
  }

  check(): void {
    clearTimeout(this.#timer);
    const seesCommands = this.#permitRunning();
    const calls = this.#unsettled();
    const now = Date.now();
    const { prompts } = this.#tui.session.current();
    const silent = calls.filter((call) => !prompts.some(({ callId }) => callId === call.callId));
    const stalled = silent.filter((call) => this.#stallsAt(call) <= now);
    const isWait = ({ tool = '' }: OpenCall) => INSTANT_TOOLS.has(tool) || (tool === COMMAND && seesCommands);
    const batch = [
      ...stalled.filter(isWait).map((call) => this.#promptFor(call)),
      ...this.#doubt(this.hasHooks ? [] : stalled.filter((call) => !isWait(call)), now),
    ];
    if (batch.length > 0) this.#tui.session.tell(...batch);

    const due = silent.map((call) => this.#stallsAt(call)).filter((at) => at > now);
    if (due.length > 0) this.#timer = setTimeout(() => this.check(), Math.min(...due) - now);
    this.#watchScreen(seesCommands && calls.some(({ tool }) => tool === COMMAND));
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#watchScreen(false);
  }

  #unsettled(): OpenCall[] {
    if (this.#tui.isLinked) return [];
    const mayWait = ({ mayAsk, writer }: OpenCall) =>
      mayAsk === 'user_input' || (mayAsk && this.#context.approverOf(writer) !== 'nobody');
    return this.#tui.session.current().calls.filter(mayWait);
  }

  #stallsAt(call: OpenCall): number {
    const isExpected = call.mayAsk === 'user_input' || this.#context.isEscalated(call);
    return Math.max(call.at, this.#watchedFrom) + (isExpected ? EXPECTED_STALL_MS : STALL_MS);
  }

  /** Returns whether a command's process would have been seen. */
  #permitRunning(): boolean {
    const calls = this.#unsettled().filter(({ tool }) => tool === COMMAND);
    const host = calls.length > 0 && this.#tui.hostPid();
    const running = host && runningCalls(host);
    if (!running) return false;
    for (const call of calls.filter(({ callId }) => running.has(callId)))
      this.#tui.session.tell({ type: 'call_permitted', call, at: Date.now() });
    return true;
  }

  #promptFor({ writer, callId, tool, inputHash, at, mayAsk: attention = 'approval' }: OpenCall): Evidence {
    const isReviewed = attention === 'approval' && this.#context.approverOf(writer) === 'reviewer';
    const prompt = { writer, callId, tool, inputHash, attention, since: at };
    return this.#tui.waiting({ ...prompt, redFrom: isReviewed ? redFrom('reviewer', at) : undefined });
  }

  /** A slow MCP call and one that waits for approval look alike, so neither may show as work. */
  #doubt(calls: readonly OpenCall[], now: number): Evidence[] {
    const { turn } = this.#tui.session.current();
    const batch: Evidence[] = [];
    const blind = calls.length > 0;
    if (turn && blind !== !!turn.blind) batch.push({ type: 'turn_changed', turn: { ...turn, blind } });
    const doubtsChild = calls.some(({ writer }) => writer !== MAIN);
    if (doubtsChild !== this.#doubtsChild) batch.push({ type: 'children_expire', at: doubtsChild ? now : undefined });
    this.#doubtsChild = doubtsChild;
    return batch;
  }

  /** A child's command may start after the last redraw, since an idle parent has no spinner. */
  #look(nextMs: number): void {
    clearTimeout(this.#lookTimer);
    if (nextMs <= LAST_LOOK_MS) this.#lookTimer = setTimeout(() => this.#look(2 * nextMs), nextMs);
    this.check();
  }

  /** The TUI redraws when the user answers. */
  #watchScreen(isWanted: boolean): void {
    const { tty } = this.#tui.session.current();
    if (isWanted && tty) {
      this.#stopWatch ??= watchTerminalOutput(tty, () => this.#look(FIRST_LOOK_MS));
    } else {
      clearTimeout(this.#lookTimer);
      this.#stopWatch?.();
      this.#stopWatch = undefined;
    }
  }
}
