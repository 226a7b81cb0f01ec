/** The OpenCode plugin. OpenCode calls every export of this file. */
import { linkToDaemon } from '../shared/daemon-link.ts';
import type { Hooks } from './events.ts';
import { OpenCodeTracker } from './tracker.ts';

const tracker = new OpenCodeTracker(linkToDaemon('opencode'));

export async function Switchboard(): Promise<Hooks> {
  return tracker.hooks();
}
