import { describe } from 'vitest';
import { conformsAsTerminal } from '../support/terminal-conformance.ts';
import {
  AlacrittyStage,
  EditorStage,
  FootServerStage,
  KittyStage,
  PlainStage,
  SingleKittyStage,
  TmuxStage,
  WrappedStage,
  ZellijStage,
} from './support/terminal-stages.ts';

describe.for([
  ['foot', 'sway', PlainStage],
  ['xterm', 'i3', PlainStage],
  ['xterm', 'openbox', PlainStage],
  ['two pty wrappers', 'sway', WrappedStage],
  ["Neovim's terminal", 'sway', EditorStage],
  ['foot --server', 'sway', FootServerStage],
  ['one Alacritty', 'sway', AlacrittyStage],
  ['one Alacritty', 'i3', AlacrittyStage],
  ['one Alacritty', 'openbox', AlacrittyStage],
  ['one kitty with no remote control', 'sway', SingleKittyStage],
  ['a kitty tab and OS window', 'sway', KittyStage, ['tab', 'os-window']],
  ['a kitty split and tab', 'i3', KittyStage, ['window', 'tab'], true],
  ['a kitty split and OS window', 'openbox', KittyStage, ['window', 'os-window']],
  ['tmux', 'sway', TmuxStage],
  ['tmux', 'i3', TmuxStage],
  ['tmux', 'openbox', TmuxStage],
  ['the newest tmux', 'sway', TmuxStage, process.env.TMUX_NEWEST],
  ['zellij', 'sway', ZellijStage],
])('%s on %s', ([, kind, Stage, ...options]) => {
  conformsAsTerminal((world) => new Stage(world, kind, ...options));
});
