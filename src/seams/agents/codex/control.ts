/** One TUI's prompts and messages, by whichever channel it has. */
import { MAIN, type Prompt } from '../../../core/session.ts';
import type { Delivery } from '../../../protocol/prompts.ts';
import type { Offer, PromptContent, SessionControl } from '../control.ts';
import type { Home } from './home.ts';
import type { CodexObserver } from './observer.ts';
import type { OpenRequest } from './open-requests.ts';
import { contentOfCall, wasPrompted } from './rollout-content.ts';

export function controlOf(home: Home, observer: CodexObserver): SessionControl {
  const { tui } = observer;
  const known = new WeakMap<OpenRequest, Offer>();

  function requests(): Offer[] {
    const open = tui.isLinked ? home.link?.client?.requests : undefined;
    return (open?.list() ?? []).flatMap((request) => {
      const { threadId, since, form } = request;
      if (!form || !observer.includes(threadId)) return [];
      const writer = threadId === tui.session.current().conversation?.id ? MAIN : threadId;
      // The TUI closes a dialog that is answered elsewhere only if it is for the thread on screen.
      const answers = writer === MAIN ? form.answers : [];
      const answer: Offer['answer'] = (given) => open?.answer(request, given);
      const offer = known.get(request) ?? { ...form, writer, since, answers, answer };
      known.set(request, offer);
      return offer;
    });
  }

  function describe({ writer, callId, attention, inputHash }: Prompt): PromptContent | undefined {
    const told = requests().find((request) => request.writer === writer && request.answers.length === 0);
    if (told) return { text: told.text, questions: told.questions };
    // A hook's request for approval, and a child's wait, name no call.
    const [only, another] = tui.session
      .current()
      .calls.filter((call) => call.writer === writer && call.mayAsk === attention)
      .filter((call) => !inputHash || call.inputHash === inputHash);
    const id = callId ?? (another ? undefined : only?.callId);
    const rollout = observer.rolloutOf(writer);
    return id && rollout ? contentOfCall(rollout, id) : undefined;
  }

  async function send(text: string): Promise<Delivery> {
    const { sendThroughQueue, sendThroughServer } = await import('./messaging.ts');
    if (tui.isEmbedded) {
      const threadId = tui.session.current().conversation?.id;
      const rollout = observer.rolloutOf(MAIN);
      const now = Date.now();
      return threadId && rollout
        ? sendThroughQueue(tui, threadId, text, () => wasPrompted(rollout, text, now))
        : { outcome: 'unsupported', detail: 'without its shared server, Codex has no queue before the first prompt' };
    }
    const client = home.link?.client;
    const thread = home.threadOnScreen(observer);
    return client && thread
      ? sendThroughServer(tui, client, thread, text)
      : { outcome: 'unsupported', detail: "this session is not joined to Codex's shared server" };
  }

  return { offers: () => requests().filter(({ answers }) => answers.length > 0), describe, send };
}
