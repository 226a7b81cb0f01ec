/** The OpenCode plugin. OpenCode calls every export of this file. */

import type { Client, Hooks } from '../../src/seams/agents/opencode/events.ts';
import { linkToDaemon } from '../shared/daemon-link.ts';
import { harmless } from '../shared/harmless.ts';
import { obey } from './commands.ts';
import { Screen } from './screen.ts';
import { OpenCodeTracker } from './tracker.ts';

let screen: Screen | undefined;

const tracker: OpenCodeTracker = new OpenCodeTracker(
  linkToDaemon('opencode', async (command, deadline) => {
    if (command.type !== 'answer') await screen?.look(deadline);
    return obey(command, tracker.conversations, deadline);
  }),
);

const watchScreen = harmless(() => {
  screen ??= new Screen((view) => tracker.show(view));
});

export async function Switchboard(input?: { client?: Client }): Promise<Hooks> {
  watchScreen();
  return tracker.hooks(input?.client);
}
