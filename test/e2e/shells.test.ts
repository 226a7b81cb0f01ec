import { expect } from 'vitest';
import { test } from '../support/test.ts';
import { Pane } from './support/pane.ts';

test.for([
  ['zsh', 'zsh -f', 'autoload -U compinit; compinit -u; source <(switchboard-ctl completion)'],
  ['fish', 'fish --no-config', 'switchboard-ctl completion | source'],
])('%s completes a command', async ([shell, start, load], { world }) => {
  const pane = await Pane.open(world, world.home, { SHELL: `/usr/bin/${shell}` });
  await pane.say(start);
  await pane.say(`${load}; echo loaded-$SHELL`);
  await pane.shows(/loaded-\/usr/);
  await pane.press('switchboard-ctl wat', 'Tab');
  await pane.shows(/switchboard-ctl watch/);
  expect(await pane.screen()).not.toMatch(/not found|error/i);
});
