import { type Identity, select } from '../core/selector.ts';
import { countOf } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import { type Answer, labelsFor, VERDICTS } from '../protocol/prompts.ts';
import { type CtlCommand, output, type QuickCall } from './command.ts';
import { formatPrompts, formatReplies } from './prompt-views.ts';

async function answerFrom({ ask, operands: [id, word], values: { message }, lists }: QuickCall): Promise<Answer> {
  const words = lists.choose ?? [];
  const kind = VERDICTS.find((verdict) => verdict === word);
  if (words.length > 0 ? word !== undefined : !kind)
    throw new UsageError(`answer takes one of ${VERDICTS.join(', ')}, or --choose`);
  if (message !== undefined && kind !== 'deny') throw new UsageError('--message goes with deny');
  if (kind) return kind === 'deny' ? { kind, message } : { kind };
  const { questions = [] } = (await ask({ cmd: 'prompts' })).prompts.find((prompt) => prompt.id === id) ?? {};
  return {
    kind: 'choose',
    choices: words.map((text, index) => (questions[index] ? labelsFor(text, questions[index]) : [text])),
  };
}

async function sessionFrom({ ask, operands: [selector] }: QuickCall): Promise<Identity> {
  // An unset shell variable must not mean whichever session comes first.
  if (!selector) throw new UsageError('the selector is empty');
  const { hostname, pid, started_at } = select((await ask({ cmd: 'list-all' })).snapshot.sessions, selector);
  return { hostname, pid, started_at };
}

export const PROMPT_COMMANDS: Record<string, CtlCommand> = {
  prompts: {
    describe: 'List the open approvals and questions',
    quick: async ({ ask, switches }) =>
      output(switches, (await ask({ cmd: 'prompts' })).prompts, (prompts) => formatPrompts(prompts, Date.now())),
  },
  answer: {
    describe: 'Answer a prompt: allow, allow-session or deny',
    operands: ['<id>', '[verdict]'],
    options: {
      message: { type: 'string', describe: 'With deny: what to tell the agent' },
      choose: { type: 'string', describe: 'For a question: an option, by label or number. Once per question' },
    },
    async quick(call) {
      await call.ask({ cmd: 'answer', id: call.operands[0] ?? '', answer: await answerFrom(call) });
      return '';
    },
  },
  send: {
    describe: 'Deliver a message into a running session',
    operands: ['<selector>', '<text>'],
    async quick(call) {
      const [, text = ''] = call.operands;
      if (!text.trim()) throw new UsageError('the message is empty');
      const { delivery } = await call.ask({ cmd: 'send', ...(await sessionFrom(call)), text });
      const words = [delivery.outcome, delivery.detail].filter(Boolean).join(': ');
      if (delivery.outcome === 'unsupported') throw new Error(words);
      return output(call.switches, delivery, () => `${words}\n`);
    },
  },
  read: {
    describe: "Print a session's last replies",
    operands: ['<selector>'],
    options: { last: { type: 'string', default: '1', describe: 'How many' } },
    async quick(call) {
      const { replies } = await call.ask({
        cmd: 'replies',
        ...(await sessionFrom(call)),
        count: countOf(call, 'last') ?? 1,
      });
      return output(call.switches, replies, formatReplies);
    },
  },
  wait: {
    describe: 'Wait until a session has a status',
    operands: ['<selector>'],
    options: {
      until: { type: 'string', describe: 'A status or `gone`, or several joined by commas' },
      timeout: { type: 'string', describe: 'Give up after this long' },
    },
    local: async (invocation) => (await import('./wait.ts')).wait(invocation),
  },
};
