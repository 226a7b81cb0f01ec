/** Answers, messages and replies for one process, from its plugin's newest report. A prompt's content goes with it. */
import { isDeepStrictEqual } from 'node:util';
import { MAIN, type Prompt } from '../../core/session.ts';
import type { Answer, Delivery } from '../../protocol/prompts.ts';
import type { SessionHandle } from './agent.ts';
import type { Offer, PromptContent } from './control.ts';
import { type Command, type Outcome, PluginChannel } from './plugin-channel.ts';
import type { PluginReport, ReportedWait } from './plugin-report.ts';

const NO_CHANNEL = 'its plugin is missing or out of date: run `switchboard-ctl setup`, then restart it';

interface OpenWait {
  readonly wait: ReportedWait;
  /** Changes when another conversation becomes the main one. */
  writer: string;
  offer?: Offer;
}

export class PluginControl {
  readonly channel = new PluginChannel();
  readonly #session: SessionHandle;
  readonly #withoutScreen: string | undefined;
  #open: OpenWait[] = [];
  #takesCommands = false;
  /** Why it is not known which conversation is meant. */
  #doubt: string | undefined;

  constructor(session: SessionHandle, withoutScreen?: string) {
    this.#withoutScreen = withoutScreen;
    this.#session = session;
  }

  /** A wait whose content has changed is a new prompt, so that an id approves only what was shown under it. */
  update({ root, children, takesCommands = false, seesScreen }: PluginReport): void {
    this.#doubt = seesScreen ? undefined : this.#withoutScreen;
    this.#takesCommands = takesCommands;
    this.#open = [{ id: MAIN, waits: root?.waits ?? [] }, ...children].flatMap(({ id: writer, waits }) =>
      waits.map((wait) => {
        const known = this.#open.find((open) => isDeepStrictEqual(open.wait, wait));
        return Object.assign(known ?? { wait }, { writer });
      }),
    );
  }

  offers(): Offer[] {
    return this.#open.flatMap((open) => {
      open.offer ??= this.#offerFor(open);
      return open.offer ?? [];
    });
  }

  describe({ writer, callId }: Prompt): PromptContent | undefined {
    return this.#open.find((open) => open.writer === writer && open.wait.id === callId)?.wait.content;
  }

  async send(text: string): Promise<Delivery> {
    if (!this.#takesCommands) return { outcome: 'unsupported', detail: NO_CHANNEL };
    if (this.#doubt) return { outcome: 'unsupported', detail: this.#doubt };
    const { delivery } = await this.#run({ type: 'send', text });
    if (!delivery) throw new Error('its plugin did not say what became of the message');
    return delivery;
  }

  async replies(count: number): Promise<string[]> {
    if (this.#doubt) throw new Error(this.#doubt);
    return (await this.#run({ type: 'replies', count })).replies ?? [];
  }

  #offerFor(open: OpenWait): Offer | undefined {
    const { kind, tool, since, content } = open.wait;
    if (!content?.answers?.length) return undefined;
    return {
      ...content,
      answers: content.answers,
      get writer() {
        return open.writer;
      },
      kind,
      tool,
      since,
      answer: (answer) => this.#answer(open, answer),
    };
  }

  async #answer(open: OpenWait, answer: Answer): Promise<void> {
    try {
      await this.#run({ type: 'answer', request: open.wait.id, answer });
    } catch (error) {
      // This offer is spent, but a prompt that is still open must not drop out of the queue.
      open.offer = undefined;
      throw error;
    }
  }

  async #run(command: Command): Promise<Outcome> {
    if (!this.#takesCommands) throw new Error(NO_CHANNEL);
    if (this.#session.current().suspended) throw new Error('the session is suspended');
    return this.channel.run(command);
  }
}
