/**
 * Who waits for what. The hook says that a dialog opened, but not for which call, and nothing says that it closed.
 * Transcripts name each writer's open calls, and a writer runs none of them while any of its dialogs is open. So the
 * first sign that a writer has moved on closes its dialogs.
 */
import type { Evidence } from '../../../core/evidence.ts';
import { MAX_OPEN } from '../../../core/prompts.ts';
import { MAIN, type Prompt } from '../../../core/session.ts';
import type { Subprocess } from './processes.ts';
import type { LoggedCall } from './transcript.ts';

const SHELL = 'run_shell_command';
const QUESTION = 'ask_user';
/** By the dialog's type. These tools end at once or show as a process, unless they wait. */
const TOOLS_BEHIND = new Map([
  ['exec', [SHELL]],
  ['edit', ['write_file', 'replace']],
  [QUESTION, [QUESTION]],
  ['exit_plan_mode', ['exit_plan_mode']],
]);
const EVIDENT_TOOLS = [...TOOLS_BEHIND.values()].flat();
/** A process's start is known to the clock tick. */
const START_SLACK_MS = 20;

interface OpenCall extends LoggedCall {
  readonly writer: string;
  isRunning?: boolean;
}

interface Dialog {
  readonly prompt: Prompt;
  /** It is open until each writer that it may belong to has moved on. */
  readonly suspects: Set<string>;
}

function only<Item>(items: Iterable<Item>): Item | undefined {
  const [first, ...others] = new Set(items);
  return others.length === 0 ? first : undefined;
}

/** Those that pass, unless none does. */
function preferring<Item>(items: Item[], test: (item: Item) => boolean): Item[] {
  return items.some(test) ? items.filter(test) : items;
}

export class Ledger {
  #calls: OpenCall[] = [];
  #dialogs: Dialog[];
  #count = 0;

  /** `prompts` are those that an earlier daemon left open. */
  constructor(prompts: readonly Prompt[] = []) {
    this.#dialogs = prompts.map((prompt) => ({ prompt, suspects: new Set([prompt.writer]) }));
  }

  get hasDialogs(): boolean {
    return this.#dialogs.length > 0;
  }

  callsOf(writer?: string): readonly LoggedCall[] {
    return this.#calls.filter((call) => writer === undefined || call.writer === writer);
  }

  logged(writer: string, call: LoggedCall): Evidence[] {
    const { id: callId, tool, at, outcome, role } = call;
    const isSame = (open: OpenCall) => open.writer === writer && open.id === callId;
    if (outcome) {
      this.#calls = this.#calls.filter((open) => !isSame(open));
      return [{ type: 'call_finished', call: { writer, callId }, at }, ...this.#movedOn(writer, at)];
    }
    if (!this.#calls.some(isSame)) this.#calls = [...this.#calls, { ...call, writer }].slice(-MAX_OPEN);
    return [{ type: 'call_started', call: { writer, callId, tool, at, mayAsk: role ? undefined : 'approval' } }];
  }

  dialogOpened({ type = '', command }: { type?: string; command?: string }, at: number): Evidence[] {
    const tools = TOOLS_BEHIND.get(type);
    const waiting = this.#calls.filter(({ isRunning }) => !isRunning);
    const ofKind = preferring(waiting, ({ tool, role }) =>
      tools ? tools.includes(tool) : !role && !EVIDENT_TOOLS.includes(tool),
    );
    const fitting = preferring(ofKind, (call) => call.command === command?.trim());
    const tool = only(fitting.map((call) => call.tool)) ?? only(tools ?? []);
    return this.#open(fitting.length > 0 ? fitting.map(({ writer }) => writer) : [MAIN], tool, type === QUESTION, at);
  }

  /** A transcript records the end of a call only with the rest of its batch. */
  toolEnded(tool: string | undefined, inputHash: string | undefined, at: number): Evidence[] {
    const named = this.#calls.filter((call) => call.tool === tool && call.at <= at);
    const fitting = preferring(named, (call) => call.inputHash === inputHash);
    const suspects = (fitting.length > 0 ? fitting : this.#calls).map((call) => call.writer);
    const writer = suspects.length > 0 ? only(suspects) : MAIN;
    if (!writer) return [];
    this.#calls = this.#calls.filter((call) => call !== fitting[0]);
    return this.#movedOn(writer, at);
  }

  /** An approved command shows as a process long before it ends. */
  processesSeen(subprocesses: readonly Subprocess[], now: number): Evidence[] {
    return subprocesses.flatMap(({ commandLine, startedAt }) => {
      const isItsCommand = ({ tool, command, at }: OpenCall) =>
        tool === SHELL && !!command && commandLine.includes(`\n${command}\n`) && startedAt + START_SLACK_MS >= at;
      const calls = this.#calls.filter(isItsCommand);
      const [call] = calls;
      if (!call || calls.some(({ isRunning }) => isRunning) || !only(calls.map(({ writer }) => writer))) return [];
      call.isRunning = true;
      const permitted: Evidence = { type: 'call_permitted', call: { writer: call.writer, callId: call.id }, at: now };
      return [permitted, ...this.#movedOn(call.writer, startedAt + START_SLACK_MS)];
    });
  }

  /** For when no hook has told of dialogs, and nothing has run for a while: only a dialog holds these tools up. */
  stalled(now: number): Evidence[] {
    return [...new Set(this.#calls.map(({ writer }) => writer))].flatMap((writer) => {
      const calls = this.callsOf(writer);
      const isKnown = this.#dialogs.some(({ suspects }) => suspects.has(writer));
      if (isKnown || !calls.every(({ tool }) => EVIDENT_TOOLS.includes(tool))) return [];
      const tool = only(calls.map((call) => call.tool));
      return this.#open([writer], tool, tool === QUESTION, now);
    });
  }

  /** With no writer, the whole turn has ended. */
  stopped(at: number, writer?: string): Evidence[] {
    const writers = writer ? [writer] : [...this.#dialogs.flatMap(({ suspects }) => [...suspects]), MAIN];
    this.#calls = this.#calls.filter((call) => call.at > at || (writer !== undefined && call.writer !== writer));
    return writers.flatMap((each) => this.#movedOn(each, at));
  }

  #open(writers: string[], tool: string | undefined, isQuestion: boolean, since: number): Evidence[] {
    const attention = isQuestion ? 'user_input' : 'approval';
    const prompt: Prompt = {
      writer: only(writers) ?? MAIN,
      callId: `dialog-${since}-${this.#count++}`,
      tool,
      attention,
      since,
    };
    this.#dialogs = [...this.#dialogs, { prompt, suspects: new Set(writers) }].slice(-MAX_OPEN);
    return [{ type: 'prompt_opened', prompt }];
  }

  #movedOn(writer: string, at: number): Evidence[] {
    for (const { prompt, suspects } of this.#dialogs) if (prompt.since <= at) suspects.delete(writer);
    const closed = this.#dialogs.filter(({ suspects }) => suspects.size === 0);
    this.#dialogs = this.#dialogs.filter((dialog) => !closed.includes(dialog));
    return closed.map(({ prompt }) => ({ type: 'call_permitted', call: prompt, at }));
  }
}
