import type { HubCommand } from '../cli/commands.ts';

const load = () => import('./cli.ts');

export const CARD_COMMANDS: Record<string, HubCommand> = {
  cards: {
    describe: 'List the cards that wait for you',
    options: { settled: { type: 'string', describe: 'Also show this many settled cards' } },
    run: async (invocation) => (await load()).listCards(invocation),
  },
  press: {
    describe: 'Press a card: its first choice, or the one named',
    operands: ['<id>', '[choice]'],
    options: {
      note: { type: 'string', describe: 'What to tell the agent, where the choice takes it' },
      choose: { type: 'string', describe: 'For a question: an option, by label or number. Once per question' },
    },
    run: async (invocation) => (await load()).pressCard(invocation),
  },
};
