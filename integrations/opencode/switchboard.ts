/** The OpenCode plugin. OpenCode calls every export of this file. */
import { linkToDaemon } from '../shared/daemon-link.ts';
import { obey } from './commands.ts';
import type { Client, Hooks } from './events.ts';
import { OpenCodeTracker } from './tracker.ts';

const tracker: OpenCodeTracker = new OpenCodeTracker(
  linkToDaemon('opencode', (command, deadline) => obey(command, tracker.conversations, deadline)),
);

export async function Switchboard(input?: { client?: Client }): Promise<Hooks> {
  return tracker.hooks(input?.client);
}
