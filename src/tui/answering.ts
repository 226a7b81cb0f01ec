/** Answering the prompt on show, one key at a time. Pure. */
import type { Answer, QueuedPrompt } from '../protocol/prompts.ts';

/** Progress through one prompt. It starts afresh for another id. */
export interface Reading {
  readonly id: string;
  /** In lines as wrapped at `width`. At another width the same count could skip text, so reading starts again. */
  readonly scroll: number;
  readonly width?: number;
  /** The labels chosen for the questions before the one on show. */
  readonly chosen: readonly (readonly string[])[];
  /** Ticked so far, in a question that takes several. */
  readonly ticked: readonly string[];
}

export interface AnswerStep {
  readonly reading: Reading;
  readonly answer?: Answer;
  readonly notice?: string;
}

/** How the pane last drew a request: its first line in view, how many are in view, and how many come after. */
export interface Page {
  readonly width: number;
  readonly start: number;
  readonly shown: number;
  readonly unseen: number;
}

const VERDICT_KEYS = { y: 'allow', a: 'allow-session', n: 'deny' } as const;

export function readingOf({ id }: QueuedPrompt, previous: Reading | undefined): Reading {
  return previous?.id === id ? previous : { id, scroll: 0, chosen: [], ticked: [] };
}

function choose(prompt: QueuedPrompt, reading: Reading, labels: readonly string[]): AnswerStep {
  const chosen = [...reading.chosen, labels];
  if (chosen.length < (prompt.questions?.length ?? 0))
    return { reading: { ...reading, scroll: 0, chosen, ticked: [] } };
  return { reading, answer: { kind: 'choose', choices: chosen.map((group) => [...group]) } };
}

/** Nothing for a key that means nothing to this prompt. */
export function answerKey(prompt: QueuedPrompt, reading: Reading, key: string, page: Page): AnswerStep | undefined {
  const { width, start, shown, unseen } = page;
  if (key === 'space') return { reading: { ...reading, width, scroll: unseen > 0 ? start + shown : 0 } };

  const question = prompt.answers.includes('choose') ? prompt.questions?.[reading.chosen.length] : undefined;
  const label = /^[1-9]$/.test(key) ? question?.options[Number(key) - 1]?.label : undefined;
  const { ticked } = reading;
  if (label !== undefined && !question?.multiple) return choose(prompt, reading, [label]);
  if (label !== undefined) {
    return {
      reading: {
        ...reading,
        ticked: ticked.includes(label) ? ticked.filter((other) => other !== label) : [...ticked, label],
      },
    };
  }
  if (key === 'y' && ticked.length > 0) return choose(prompt, reading, ticked);

  const kind = Object.hasOwn(VERDICT_KEYS, key) ? VERDICT_KEYS[key as keyof typeof VERDICT_KEYS] : undefined;
  if (!kind || !prompt.answers.includes(kind)) return undefined;
  if (kind !== 'deny' && unseen > 0) return { reading, notice: 'read it to the end first: space shows more' };
  return { reading, answer: { kind } };
}
