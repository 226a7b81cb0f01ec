import type { TerminalBackend } from './terminal.ts';

/** Serves every program that has no backend of its own. */
export const GENERIC: TerminalBackend = { name: 'pty', programs: [], load: () => import('./pty.ts') };

export const TERMINALS: readonly TerminalBackend[] = [
  { name: 'tmux', programs: ['tmux'], load: () => import('./tmux/index.ts') },
  { name: 'zellij', programs: ['zellij'], load: () => import('./zellij.ts') },
  { name: 'herdr', programs: ['herdr'], findsAgents: true, load: () => import('./herdr/index.ts') },
  { name: 'wezterm', programs: ['wezterm-gui'], load: () => import('./wezterm.ts') },
  { name: 'kitty', programs: ['kitty'], load: () => import('./kitty.ts') },
  GENERIC,
];

/** Existing service files name these. */
const GENERIC_ALIASES = ['foot', 'alacritty'];

export const TERMINAL_CHOICES = ['auto', ...TERMINALS.map(({ name }) => name), ...GENERIC_ALIASES, 'none'];

export function terminalsFor(choice: string): readonly TerminalBackend[] {
  const name = GENERIC_ALIASES.includes(choice) ? GENERIC.name : choice;
  return TERMINALS.filter((backend) => name === 'auto' || name === backend.name);
}
