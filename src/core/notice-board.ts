/** Tells the notices that have come due, and groups those of a burst. */
import type { Notice, NoticeKind, Watch } from './notices.ts';

/** A pid, or the selector of another host's session. */
export type Key = number | string;
export type Watches = ReadonlyMap<Key, Watch>;

export interface Entry {
  readonly key: Key;
  readonly notice: Notice;
}

export interface Board {
  readonly watches: Watches;
  readonly lastGroup: number;
}

export const EMPTY_BOARD: Board = { watches: new Map(), lastGroup: 0 };

/** This many of a kind, each within `BURST_MS` of the newest, become one notification. */
const BURST_SIZE = 3;
const BURST_MS = 3000;

/** Oldest first. */
function entriesAt(watches: Watches, stage: Notice['stage']): Entry[] {
  return [...watches]
    .flatMap(([key, { notice }]) => (notice?.stage === stage ? [{ key, notice }] : []))
    .sort((a, b) => a.notice.dueAt - b.notice.dueAt);
}

function groupBy<Shared>(entries: readonly Entry[], keyOf: (notice: Notice) => Shared): Map<Shared, Entry[]> {
  const groups = new Map<Shared, Entry[]>();
  for (const entry of entries) groups.set(keyOf(entry.notice), [...(groups.get(keyOf(entry.notice)) ?? []), entry]);
  return groups;
}

export function nextDueAt({ watches }: Board): number | undefined {
  return entriesAt(watches, 'pending')[0]?.notice.dueAt;
}

/** The notifications that stand, by group. */
export function standing({ watches }: Board): Map<number, Entry[]> {
  return groupBy(entriesAt(watches, 'told'), ({ group = 0 }) => group);
}

/** The earlier notices that the new ones make a burst with. Nothing if there is no burst. */
function burstWith(board: Board, kind: NoticeKind, due: readonly Entry[], now: number): Entry[][] | undefined {
  const isRecent = ({ notice }: Entry) => notice.kind === kind && now - notice.dueAt < BURST_MS;
  const recent = [...standing(board).values()].filter((group) => group.some(isRecent));
  return recent.flat().length + due.length >= BURST_SIZE ? recent : undefined;
}

/** `news` has one list for each notification that is new or has grown: the notices that it has gained. */
export function tellDue(board: Board, now: number): { board: Board; news: Entry[][] } {
  const watches = new Map(board.watches);
  let { lastGroup } = board;
  const news: Entry[][] = [];
  const change = ({ key, notice }: Entry, fields: Partial<Notice>) => {
    const watch = watches.get(key);
    if (watch) watches.set(key, { ...watch, notice: { ...notice, ...fields } });
  };
  // A limit lifts hours later, when the focus says nothing of where the person is.
  const isSeen = ({ key, notice }: Entry) => watches.get(key)?.focused && notice.kind !== 'limit_lifted';

  const allDue = entriesAt(watches, 'pending').filter(({ notice }) => notice.dueAt <= now);
  for (const entry of allDue.filter(isSeen)) change(entry, { stage: 'spent' });
  const unseen = allDue.filter((entry) => !isSeen(entry));
  for (const [kind, due] of groupBy(unseen, (notice) => notice.kind)) {
    const earlier = burstWith(board, kind, due, now);
    for (const gained of earlier ? [due] : due.map((entry) => [entry])) {
      const group = earlier?.find((members) => members.length > 1)?.[0]?.notice.group ?? ++lastGroup;
      for (const entry of [...(earlier?.flat() ?? []), ...gained]) change(entry, { stage: 'told', group });
      news.push(gained);
    }
  }
  return { board: { watches, lastGroup }, news };
}
