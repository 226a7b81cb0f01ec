/** What the user has done to the list, and how keys change it. Pure. */
import type { WireSession } from '../protocol/snapshot.ts';
import type { Reading } from './answering.ts';
import { charactersOf } from './line.ts';
import { needsUser } from './status.ts';

export interface ListState {
  /** By identity, so that a list which reorders cannot change what Enter jumps to. */
  readonly selectedKey?: string;
  /** Where the selection falls back to when its session ends. */
  readonly selectedIndex: number;
  readonly filter: string;
  readonly mode: 'list' | 'filter' | 'help';
  readonly showsDetail: boolean;
  readonly reading?: Reading;
  /** Stands until the next key. */
  readonly notice?: string;
}

export const INITIAL_STATE: ListState = { selectedIndex: 0, filter: '', mode: 'list', showsDetail: true };

export type Action =
  | 'up'
  | 'down'
  | 'page-up'
  | 'page-down'
  | 'first'
  | 'last'
  | 'next-waiting'
  | 'jump'
  | 'filter'
  | 'clear'
  | 'detail'
  | 'help'
  | 'suspend'
  | 'quit';

/** In the order of the help screen. Keys have blessed's names. */
export const BINDINGS: readonly { keys: readonly string[]; shown: string; action: Action; help: string }[] = [
  { keys: ['up', 'k'], shown: '↑ k', action: 'up', help: 'previous session' },
  { keys: ['down', 'j'], shown: '↓ j', action: 'down', help: 'next session' },
  { keys: ['pageup'], shown: 'PgUp', action: 'page-up', help: 'a page up' },
  { keys: ['pagedown'], shown: 'PgDn', action: 'page-down', help: 'a page down' },
  { keys: ['home', 'g'], shown: 'Home g', action: 'first', help: 'first session' },
  { keys: ['end', 'S-g'], shown: 'End G', action: 'last', help: 'last session' },
  { keys: ['tab'], shown: 'Tab', action: 'next-waiting', help: 'next one that needs you' },
  { keys: ['enter'], shown: 'Enter', action: 'jump', help: 'jump to its window' },
  { keys: ['/'], shown: '/', action: 'filter', help: 'filter the list' },
  { keys: ['escape'], shown: 'Esc', action: 'clear', help: 'clear the filter' },
  { keys: ['d'], shown: 'd', action: 'detail', help: 'show or hide details' },
  { keys: ['?'], shown: '?', action: 'help', help: 'this help' },
  { keys: ['C-z'], shown: 'Ctrl-Z', action: 'suspend', help: 'suspend' },
  { keys: ['q', 'C-c'], shown: 'q', action: 'quit', help: 'quit' },
];

export interface Key {
  readonly name: string;
  /** What it types, if anything. */
  readonly text?: string;
  readonly isPasted?: boolean;
}

export interface Step {
  readonly state: ListState;
  readonly effect?: 'jump' | 'suspend' | 'quit';
}

export function keyOf({ hostname, pid, started_at }: WireSession): string {
  return `${hostname}:${pid}:${started_at}`;
}

/** Every word must occur somewhere in the row. */
export function matching(sessions: readonly WireSession[], filter: string): readonly WireSession[] {
  const words = filter.toLowerCase().split(' ').filter(Boolean);
  if (words.length === 0) return sessions;
  return sessions.filter(({ resolved_name, cwd, agent, status, pid, model, remote, hostname }) => {
    const text = [resolved_name, cwd, agent, status, pid, model, remote ? hostname : ''].join(' ').toLowerCase();
    return words.every((word) => text.includes(word));
  });
}

export function select(state: ListState, shown: readonly WireSession[], index: number): ListState {
  const selectedIndex = Math.max(0, Math.min(index, shown.length - 1));
  const session = shown[selectedIndex];
  // An empty list may be only a daemon restart or a typo in the filter.
  return session ? { ...state, selectedIndex, selectedKey: keyOf(session) } : state;
}

/** Keeps the selection on its session as the list changes. */
export function follow(state: ListState, sessions: readonly WireSession[]): ListState {
  const shown = matching(sessions, state.filter);
  const index = shown.findIndex((session) => keyOf(session) === state.selectedKey);
  return select(state, shown, index < 0 ? state.selectedIndex : index);
}

export function edit(filter: string, { name, text }: Key): string | undefined {
  if (name === 'backspace') return charactersOf(filter).slice(0, -1).join('');
  if (name === 'C-u') return '';
  return text && !/\p{Cc}/u.test(text) ? filter + text : undefined;
}

export function press(before: ListState, key: Key, sessions: readonly WireSession[], pageSize: number): Step {
  const state: ListState = { ...before, notice: undefined };
  const action = BINDINGS.find(({ keys }) => keys.includes(key.name))?.action;
  const filter = state.mode === 'filter' ? edit(state.filter, key) : undefined;
  if (filter !== undefined) return { state: follow({ ...state, filter, selectedIndex: 0 }, sessions) };
  if (state.mode === 'help' && !key.name.startsWith('C-')) return { state: { ...state, mode: 'list' } };

  const shown = matching(sessions, state.filter);
  const at = state.selectedIndex;
  const moveTo = (index: number): Step => ({ state: select(state, shown, index) });
  switch (action) {
    case 'up':
    case 'down':
      return moveTo(at + (action === 'up' ? -1 : 1));
    case 'page-up':
    case 'page-down':
      return moveTo(at + (action === 'page-up' ? -pageSize : pageSize));
    case 'first':
    case 'last':
      return moveTo(action === 'first' ? 0 : shown.length);
    case 'next-waiting': {
      const waiting = shown.flatMap((session, index) => (needsUser(session) ? [index] : []));
      const next = waiting.find((index) => index > at) ?? waiting[0];
      return next === undefined ? { state: { ...state, notice: 'nothing is waiting for you' } } : moveTo(next);
    }
    case 'jump':
      return { state: { ...state, mode: 'list' }, effect: 'jump' };
    case 'filter':
    case 'help':
      return { state: { ...state, mode: action } };
    case 'clear':
      return { state: follow({ ...state, filter: '', mode: 'list' }, sessions) };
    case 'detail':
      return { state: { ...state, showsDetail: !state.showsDetail } };
    default:
      return { state, effect: action };
  }
}
