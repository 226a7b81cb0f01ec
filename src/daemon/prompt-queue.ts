/** Every open prompt, gathered from the sessions when asked for. Their content is kept nowhere here. */
import { selectorOf } from '../core/selector.ts';
import { MAIN, type Prompt, type Session } from '../core/session.ts';
import { waitsOf } from '../core/waits.ts';
import type { Answer, QueuedPrompt } from '../protocol/prompts.ts';
import { wireTime } from '../protocol/snapshot.ts';
import type { Offer, SessionControl } from '../seams/agents/control.ts';
import { inputHash } from '../seams/agents/input-hash.ts';
import { HOSTNAME } from './publisher.ts';
import type { Store } from './store.ts';
import type { WorkerRows } from './workers.ts';

type Described = Omit<Offer, 'answer'>;

const ID_LENGTH = 10;

function entryFor(session: Session, id: string, prompt: Described): QueuedPrompt {
  const { pid, agent, cwd, children, workers } = session;
  const writer = prompt.writer === session.worker ? MAIN : prompt.writer;
  const { kind, tool, text, questions, answers, sessionGrant } = prompt;
  const started_at = wireTime(session.startedAt);
  const child = [...children, ...workers].find((candidate) => candidate.id === writer);
  const selector = selectorOf({ hostname: HOSTNAME, pid, started_at });
  return {
    id,
    session: { pid, started_at, agent, name: session.displayName?.value ?? session.name, cwd, selector },
    child: writer === MAIN ? undefined : { id: writer, name: child?.nickname ?? child?.role },
    kind,
    tool,
    text,
    questions,
    answers,
    session_grant: sessionGrant,
    since: wireTime(prompt.since),
  };
}

/** An offer stands for one wait of its writer, one with the same tool if there is one. */
function withoutOffered(waits: readonly Prompt[], offers: readonly Offer[]): Prompt[] {
  const left = [...waits];
  for (const { writer, tool } of offers) {
    const exact = left.findIndex((wait) => wait.writer === writer && wait.tool === tool);
    const index = exact >= 0 ? exact : left.findIndex((wait) => wait.writer === writer);
    if (index >= 0) left.splice(index, 1);
  }
  return left;
}

function checkAnswer({ answers, questions = [] }: Offer, answer: Answer): void {
  if (!answers.includes(answer.kind)) throw new Error(`this prompt takes ${answers.join(', ')}, not ${answer.kind}`);
  if (answer.kind !== 'choose') return;
  if (answer.choices.length !== questions.length) throw new Error(`this prompt has ${questions.length} question(s)`);
  for (const [index, { options, multiple }] of questions.entries()) {
    const chosen = answer.choices[index] ?? [];
    const isListed = chosen.every((label) => options.some((option) => option.label === label));
    if (!isListed || chosen.length === 0 || (chosen.length > 1 && !multiple)) {
      throw new Error(
        `question ${index + 1} takes ${multiple ? 'any' : 'one'} of: ${options.map(({ label }) => label).join(', ')}`,
      );
    }
  }
}

export class PromptQueue {
  readonly #store: Store;
  readonly #controlOf: (pid: number) => SessionControl | undefined;
  readonly #workers: WorkerRows;
  readonly #ids = new WeakMap<Offer, string>();
  readonly #answered = new WeakSet<Offer>();

  constructor(store: Store, controlOf: (pid: number) => SessionControl | undefined, workers: WorkerRows) {
    this.#workers = workers;
    this.#store = store;
    this.#controlOf = controlOf;
  }

  /** Oldest first. */
  list(): QueuedPrompt[] {
    const entries = this.#store.rows().flatMap((session) => {
      const control = this.#controlOf(session.pid);
      const offers = this.#offersOf(session.pid);
      const { status, decidedAt } = session.decision;
      const unoffered =
        status === 'permission' && !session.worker ? withoutOffered(waitsOf(session, decidedAt), offers) : [];
      return [
        ...offers
          .filter((offer) => !this.#answered.has(offer))
          .map((offer) => entryFor(session, this.#idOf(offer), offer)),
        ...unoffered.map((wait) => {
          const id = inputHash([session.birth, session.pid, wait.writer, wait.since])?.slice(0, ID_LENGTH) ?? '';
          return entryFor(session, id, { ...wait, kind: wait.attention, ...control?.describe?.(wait), answers: [] });
        }),
      ];
    });
    return entries.sort((a, b) => Date.parse(a.since) - Date.parse(b.since));
  }

  async answer(id: string, answer: Answer): Promise<void> {
    const offers = this.#store.rows().flatMap(({ pid }) => this.#offersOf(pid));
    const offer = offers.find((candidate) => this.#ids.get(candidate) === id && !this.#answered.has(candidate));
    if (!offer) {
      const listed = this.list().find((entry) => entry.id === id);
      if (listed)
        throw new Error(`it can be answered only in its terminal: switchboard-ctl focus ${listed.session.selector}`);
      throw new Error(`no open prompt has the id ${id.slice(0, 40)}; it may have been answered`);
    }
    checkAnswer(offer, answer);
    this.#answered.add(offer);
    await offer.answer(answer);
  }

  #offersOf(pid: number): Offer[] {
    return [...(this.#controlOf(pid)?.offers?.() ?? []), ...this.#workers.offersOf(pid)];
  }

  /** Random, so that an id from before a restart cannot name a prompt from after it. */
  #idOf(offer: Offer): string {
    const id =
      this.#ids.get(offer) ??
      process
        .getBuiltinModule('node:crypto')
        .randomBytes(ID_LENGTH / 2)
        .toString('hex');
    this.#ids.set(offer, id);
    return id;
  }
}
