import { expect } from 'vitest';
import { test } from '../support/test.ts';
import { Pane } from './support/pane.ts';

test.for([
  [
    'zsh',
    'zsh -f',
    'autoload -U compinit; compinit -u; source <(switchboard-ctl completion); source <(switchboard-hub completion)',
  ],
  ['fish', 'fish --no-config', 'switchboard-ctl completion | source; switchboard-hub completion | source'],
])('%s completes a command', async ([shell, start, load], { world }) => {
  const pane = await Pane.open(world, world.home, { SHELL: `/usr/bin/${shell}` });
  await pane.say(start);
  await pane.say(`${load}; echo loaded-$SHELL`);
  await pane.shows(/loaded-\/usr/);
  await pane.press('switchboard-ctl wat', 'Tab');
  await pane.shows(/switchboard-ctl watch/);
  await pane.press('C-u', 'switchboard-hub tok', 'Tab');
  await pane.shows(/switchboard-hub token/);
  expect(await pane.screen()).not.toMatch(/not found|error/i);
});
