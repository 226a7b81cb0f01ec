import { describe } from 'vitest';
import { conformsAsTerminal } from '../../support/terminal-conformance.ts';
import { ForeignTmuxStage } from '../../support/terminal-foreign-tmux.ts';
import { HerdrStage } from '../../support/terminal-herdr.ts';
import { NewZellijStage, SharedProcessStage, WeztermStage } from '../../support/terminal-stand-ins.ts';

describe.for([
  ['a terminal with one process for its windows', SharedProcessStage],
  ['wezterm with the Lua module', WeztermStage, true],
  ['wezterm without it', WeztermStage, false],
  ['herdr', HerdrStage],
  ['herdr 0.9.0', HerdrStage, true],
  ['a tmux that speaks another protocol', ForeignTmuxStage],
  ['zellij 0.44', NewZellijStage],
])('a stand-in for %s', ([, Stage, option]) => {
  conformsAsTerminal((world) => new Stage(world, option));
});
