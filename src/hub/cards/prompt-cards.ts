/** The daemon's permissions and questions, shown as cards. They are read when asked for, and never stored. */
import type { Card, CardChoice, CardPress } from '../../protocol/cards.ts';
import { type AnswerKind, type QueuedPrompt, VERDICTS } from '../../protocol/prompts.ts';
import { type Snapshot, wireTime } from '../../protocol/snapshot.ts';
import type { HubContext } from '../context.ts';
import type { DaemonLink } from '../daemon-link.ts';
import { HubError } from '../errors.ts';
import { chosen } from './choose.ts';

/** Keeps a prompt's id apart from a stored card's. */
const PREFIX = 'p';

const CHOICES: Record<AnswerKind, CardChoice> = {
  allow: { id: 'allow', label: 'Allow once' },
  'allow-session': { id: 'allow-session', label: 'Allow for the session' },
  deny: { id: 'deny', label: 'Deny', note: 'optional' },
  choose: { id: 'choose', label: 'Answer' },
};

function cardOf(prompt: QueuedPrompt): Card {
  const { session, child, kind, tool, answers } = prompt;
  const label = `${session.name ?? session.agent}${child ? ` › ${child.name ?? child.id}` : ''}`;
  const isQuestion = kind === 'user_input';
  return {
    id: PREFIX + prompt.id,
    kind: isQuestion ? 'question' : 'permission',
    state: 'open',
    proposer: { address: session.selector, label },
    why: `It waits for you in ${session.cwd}`,
    words: isQuestion ? `answer ${label}` : `let ${label} use ${tool ?? 'a tool'}`,
    details: prompt.text,
    prompt,
    choices: answers.map((answer) => CHOICES[answer]),
    createdAt: prompt.since,
  };
}

export function isPromptCard(id: string): boolean {
  return id.startsWith(PREFIX);
}

export async function promptCards(daemon: DaemonLink): Promise<Card[]> {
  return (await daemon.ask({ cmd: 'prompts' })).prompts.map(cardOf);
}

/** Dismissing a prompt is denying it. */
export async function pressPrompt({ daemon, stale }: HubContext, press: CardPress): Promise<Card> {
  const card = (await promptCards(daemon)).find(({ id }) => id === press.id);
  if (!card?.prompt)
    throw new HubError('NOT_FOUND', `no open prompt has the id ${press.id}; it may have been answered`);
  if (card.choices.length === 0) {
    const jump = `switchboard-ctl focus ${card.proposer.address}`;
    throw new HubError('UNSUPPORTED', `it can be answered only in its terminal: ${jump}`);
  }
  const choice = chosen(card, press.choice === 'dismiss' ? { ...press, choice: 'deny' } : press);
  const kind = VERDICTS.find((verdict) => verdict === choice.id);
  const choices = (press.answers ?? []).map((labels) => [...labels]);
  await daemon.ask({
    cmd: 'answer',
    id: card.prompt.id,
    answer: kind ? { kind, message: press.note } : { kind: 'choose', choices },
  });
  stale.emit('cards');
  const outcome = `done: ${choice.label.toLowerCase()}`;
  return { ...card, state: 'done', choices: [], pressedBy: 'person', settledAt: wireTime(Date.now()), outcome };
}

function waitsIn(snapshot: Snapshot | undefined): string | undefined {
  return snapshot && JSON.stringify(snapshot.sessions.filter((session) => session.status === 'permission'));
}

export function followPrompts({ daemon, stale }: HubContext): void {
  let waits = waitsIn(daemon.snapshot);
  daemon.changed.on((snapshot) => {
    const before = waits;
    waits = waitsIn(snapshot);
    if (waits !== before) stale.emit('cards');
  });
}
