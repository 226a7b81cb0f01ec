/** Speaking to an agent through its own channel. Nothing here ever types into a terminal. */
import type { Attention, Prompt } from '../../core/session.ts';
import type { Answer, AnswerKind, Choice, Delivery } from '../../protocol/prompts.ts';

/** A hook whose sender is kept waiting for its output. */
export interface HeldHook {
  /** Aborts when the sender goes away. */
  readonly abandoned: AbortSignal;
  /** With no output, the agent carries on as if there had been no hook. Safe to call twice. */
  release(output?: string): void;
}

export interface PromptContent {
  /** The whole request, with nothing left out. */
  readonly text?: string;
  readonly questions?: readonly Choice[];
}

/** An open prompt that can be answered from here. Its identity is the object: one per prompt, for as long as it stands. */
export interface Offer extends PromptContent {
  readonly writer: string;
  readonly kind: Attention;
  readonly tool?: string;
  readonly since: number;
  readonly answers: readonly AnswerKind[];
  /** What `allow-session` allows besides this request. */
  readonly sessionGrant?: string;
  /** Called at most once, with one of `answers` and only with listed options. Throws if the answer came too late. */
  answer(answer: Answer): Promise<void> | void;
}

/** Whatever waits on the agent must give up within 4 s, since switchboard-ctl does at 5. */
export interface SessionControl {
  offers?(): readonly Offer[];
  /** The content of a wait that has no offer, read on demand. */
  describe?(wait: Prompt): PromptContent | undefined;
  /** Leaves a half-typed draft alone. Throws if there is no evidence of any outcome. */
  send?(text: string): Promise<Delivery>;
  /** The last replies, oldest first, for an agent with no transcript to read them from. */
  replies?(count: number): Promise<string[]>;
}

/** Every field of a tool's input, with the one that matters most first and bare. */
export function renderInput(input: unknown, leadKeys: readonly string[] = ['command']): string {
  const asText = (value: unknown) => (typeof value === 'string' ? value : JSON.stringify(value));
  if (input === null || typeof input !== 'object') return asText(input ?? '');
  const lead = leadKeys.find((key) => Object.hasOwn(input, key));
  const lines = Object.entries(input).flatMap(([key, value]) =>
    key === lead ? [] : [`${key}: ${asText(value).replaceAll('\n', '\n  ')}`],
  );
  return [...(lead ? [asText((input as Record<string, unknown>)[lead])] : []), ...lines].join('\n');
}
