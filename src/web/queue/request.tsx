/** One card. Nothing of what it would allow is cut or folded away, and its buttons come after all of it. */
import { useRef, useState } from 'preact/hooks';
import { abbreviateHome, printable } from '../../core/text.ts';
import type { Card, CardChoice, CardKind, CardPress, CardRequest } from '../../protocol/cards.ts';
import { useCell } from '../cell.ts';
import { call } from '../hub.ts';
import { Age } from '../parts/age.tsx';
import { useAttempt } from '../parts/attempt.ts';
import { Icon, type IconName } from '../parts/icon.tsx';
import { complain, tell } from '../parts/notices.tsx';
import { Badge, type Tone } from '../parts/status.tsx';
import { Quote, sentence, visible } from '../parts/text.tsx';
import { jump } from '../sessions/session.tsx';
import { home } from '../sessions/sessions.tsx';
import { Diff, RunDiff } from './diff.tsx';
import { Question } from './question.tsx';
import { SteadyButton } from './steady-button.tsx';

const KINDS: Record<CardKind, readonly [Tone, IconName, string]> = {
  permission: ['alarm', 'lock', 'permission'],
  question: ['alarm', 'asking', 'question'],
  limit: ['calm', 'clock', 'usage limit'],
  proposal: ['accent', 'card', 'proposal'],
  launch: ['accent', 'play', 'launch'],
  gate: ['accent', 'idle', 'review'],
  sync: ['accent', 'branch', 'sync'],
};

function Frozen({ request: { action, input } }: { request: CardRequest }) {
  const lines = Object.entries(input).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  return <pre class="frozen">{visible([action, ...lines].join('\n  '))}</pre>;
}

export function Request({ card, onPressed }: { card: Card; onPressed(): unknown }) {
  const { id, kind, state, proposer, prompt, details, request, choices } = card;
  const { questions = [], session_grant: grant } = prompt ?? {};
  const [tone, icon, word] = KINDS[kind] ?? KINDS.proposal;
  const [answers, setAnswers] = useState<readonly (readonly string[])[]>(questions.map(() => []));
  const homeFolder = useCell(home);
  const noteField = useRef<HTMLInputElement>(null);
  const { isBusy, start } = useAttempt();
  const takingNote = choices.filter(({ note }) => note).map(({ label }) => label.toLowerCase());
  const hasDiff = !prompt && /^@@ /m.test(details ?? '');
  const Details = hasDiff ? Diff : Quote;
  const repeatsQuestions = details === questions.map(({ question }) => question).join('\n');
  const title = printable(sentence(card.words));

  const press = (choice: CardChoice) => {
    const note = (choice.note && noteField.current?.value.trim()) || undefined;
    if (choice.note === 'required' && !note) {
      noteField.current?.setCustomValidity('Say what the agent should change.');
      noteField.current?.reportValidity();
      return;
    }
    const input: CardPress = { id, choice: choice.id, note, answers: choice.id === 'choose' ? answers : undefined };
    start(() =>
      call<Card>('card_press', input)
        .then(({ outcome }) => tell(sentence(outcome ?? 'held for now')), complain)
        .then(onPressed),
    );
  };

  return (
    <article class="request panel" aria-label={title} aria-busy={isBusy || state === 'pressing'}>
      <header>
        <Badge tone={tone} icon={icon}>
          {word}
        </Badge>
        {state !== 'open' && <Badge tone="quiet">{state === 'pressing' ? 'under way' : state}</Badge>}
        <span class="hint">
          {printable(prompt ? abbreviateHome(prompt.session.cwd, homeFolder) : `from ${proposer.label}`)}
        </span>
        <Age since={card.createdAt} />
      </header>
      <h3>{title}</h3>
      {!prompt && <p class="prose">{visible(card.why)}</p>}
      {details && !repeatsQuestions && <Details text={details} />}
      {request && !hasDiff && (kind === 'gate' || kind === 'sync') && <RunDiff request={request} />}
      {request && <Frozen request={request} />}
      {questions.map((question, index) => (
        <Question
          key={index}
          question={question}
          chosen={answers[index] ?? []}
          isOff={!prompt?.answers.includes('choose')}
          onChoose={(labels) => setAnswers(answers.with(index, labels))}
        />
      ))}
      {grant && (
        <p class="hint">
          For the session also allows <code>{visible(grant)}</code>
        </p>
      )}
      <div class="buttons">
        {choices.map((choice, index) => (
          <SteadyButton
            key={choice.id}
            class={index === 0 ? 'primary' : ''}
            isOff={isBusy || (choice.id === 'choose' && answers.some((labels) => labels.length === 0))}
            onPress={() => press(choice)}
          >
            {choice.label}
          </SteadyButton>
        ))}
        {takingNote.length > 0 && (
          <input
            ref={noteField}
            aria-label={`Note to ${takingNote.join(' or ')} with`}
            placeholder={`Note, if you ${takingNote.join(' or ')}`}
            onInput={(event) => event.currentTarget.setCustomValidity('')}
          />
        )}
        {prompt && choices.length === 0 && (
          <SteadyButton onPress={() => jump(proposer.address)}>
            Answer in its terminal <Icon name="jump" />
          </SteadyButton>
        )}
      </div>
    </article>
  );
}
