import { useEffect, useRef } from 'preact/hooks';
import type { Card, CardList, CardState } from '../../protocol/cards.ts';
import { call } from '../hub.ts';
import { Age } from '../parts/age.tsx';
import { Empty, Problem } from '../parts/empty.tsx';
import { announce } from '../parts/notices.tsx';
import { Badge, type Tone } from '../parts/status.tsx';
import { sentence, visible } from '../parts/text.tsx';
import { type Loaded, useLoaded, useSecondLook } from '../resource.ts';
import { Request } from './request.tsx';

const SETTLED_SHOWN = 10;
/** An outcome starts with what its badge says. */
const STATE_WORD = /^(\w+:|couldn't) /;
const TONES: Partial<Record<CardState, Tone>> = { done: 'good', couldnt: 'alarm', unknown: 'alarm' };

export function useCards(): Loaded<CardList> {
  const cards = useLoaded(() => call<CardList>('cards_list', { settled: SETTLED_SHOWN, quick: true }), [], ['cards']);
  const waiting = cards.value?.cards ?? [];
  const unanswerable = waiting.filter(({ prompt }) => prompt?.answers.length === 0).map(({ id }) => id);
  // The hook that makes a prompt answerable can come just after the status, and may change no session.
  useSecondLook(cards.reload, unanswerable.join());

  const known = useRef(new Set<string>());
  useEffect(() => {
    const arrived = waiting.findLast(({ id }) => !known.current.has(id));
    if (arrived) announce(`Waiting for you: ${arrived.words}`);
    known.current = new Set(waiting.map(({ id }) => id));
  }, [cards.value]);
  return cards;
}

function Settled({ cards }: { cards: readonly Card[] }) {
  return (
    <details class="settled">
      <summary>Settled lately</summary>
      <ul>
        {cards.map(({ id, state, outcome, words, settledAt, pressedBy }) => (
          <li key={id}>
            <Badge tone={TONES[state] ?? 'quiet'}>{state === 'couldnt' ? "couldn't" : state}</Badge>
            <span class="prose">
              {state === 'stale' && `${sentence(visible(words))}: `}
              {visible(outcome ?? words).replace(STATE_WORD, '')}
              {pressedBy === 'autopilot' && <span class="hint"> (by autopilot)</span>}
            </span>
            {settledAt && <Age since={settledAt} />}
          </li>
        ))}
      </ul>
    </details>
  );
}

export function Queue({ cards: { value, error, reload } }: { cards: Loaded<CardList> }) {
  const heading = useRef<HTMLHeadingElement>(null);
  // Never to the next card's button, where a repeating key would press it.
  const onPressed = () => {
    if (document.activeElement === document.body) heading.current?.focus({ preventScroll: true });
  };
  return (
    <section aria-labelledby="queue">
      <div class="toolbar">
        <h2 id="queue" ref={heading} tabIndex={-1}>
          Waiting for you
        </h2>
      </div>
      {error && <Problem>{error.message}</Problem>}
      {value?.promptsError && <Problem>Agents' prompts can't be listed while the daemon is not answering.</Problem>}
      {value?.cards.length === 0 && !value.promptsError && (
        <Empty icon="idle" title="Nothing needs you">
          Permissions, questions and agents' proposals come here.
        </Empty>
      )}
      {!!value?.cards.length && (
        <div class="queue">
          {value.cards.map((card) => (
            <Request key={card.id} card={card} onPressed={() => reload().then(() => setTimeout(onPressed))} />
          ))}
        </div>
      )}
      {!!value?.settled.length && <Settled cards={value.settled} />}
    </section>
  );
}
