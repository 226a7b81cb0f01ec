/** The queue of open prompts. Unlike a snapshot it holds content, so it is only ever sent to the client that asks. */
import * as v from 'valibot';

export const VERDICTS = ['allow', 'allow-session', 'deny'] as const;

export type AnswerKind = (typeof VERDICTS)[number] | 'choose';

export interface Choice {
  readonly question: string;
  readonly options: readonly { readonly label: string; readonly description?: string }[];
  /** More than one option may be chosen. */
  readonly multiple?: boolean;
}

/** A label, else a label in any case, else its number. What matches nothing is passed on for the daemon to refuse. */
export function labelsFor(word: string, { options, multiple }: Choice): string[] {
  const labels = options.map(({ label }) => label);
  const find = (text: string) =>
    labels.find((label) => label === text) ??
    labels.find((label) => label.toLowerCase() === text.toLowerCase()) ??
    (/^\d+$/.test(text) ? labels[Number(text) - 1] : undefined);
  const parts = multiple && !find(word) ? word.split(',').map((part) => part.trim()) : [word];
  return [...new Set(parts.map((part) => find(part) ?? part))];
}

export interface QueuedPrompt {
  /** Never used for another prompt. */
  readonly id: string;
  readonly session: {
    readonly pid: number;
    readonly started_at: string;
    readonly agent: string;
    readonly name?: string;
    readonly cwd: string;
    /** For `focus`, `send`, `wait` and `read`. */
    readonly selector: string;
  };
  /** Absent when the main thread asks. */
  readonly child?: { readonly id: string; readonly name?: string };
  readonly kind: 'approval' | 'user_input';
  readonly tool?: string;
  /** The whole request. Absent where the agent does not tell. */
  readonly text?: string;
  readonly questions?: readonly Choice[];
  /** Empty where it can be answered only in the terminal. */
  readonly answers: readonly AnswerKind[];
  /** What `allow-session` allows besides this request. */
  readonly session_grant?: string;
  readonly since: string;
}

export const answerSchema = v.variant('kind', [
  v.object({ kind: v.picklist(['allow', 'allow-session']) }),
  v.object({ kind: v.literal('deny'), message: v.optional(v.string()) }),
  /** The labels chosen, for each question in turn. */
  v.object({ kind: v.literal('choose'), choices: v.array(v.array(v.string())) }),
]);

export type Answer = v.InferOutput<typeof answerSchema>;

export interface Delivery {
  readonly outcome: 'delivered' | 'queued' | 'held' | 'unsupported';
  readonly detail?: string;
}
