import { type Child, type ChildIdentity, type ChildState, isFresh, type Lifecycle, type Session } from './session.ts';

/** Past this, the children that finished longest ago are forgotten. */
export const MAX_CHILDREN = 256;

const UNFINISHED: ReadonlySet<Lifecycle> = new Set(['unknown', 'pending', 'running']);

export function isFinished({ lifecycle }: Pick<ChildState, 'lifecycle'>): boolean {
  return !UNFINISHED.has(lifecycle);
}

export function running(at: number): ChildState {
  return { lifecycle: 'running', runtime: 'active', at };
}

export function finished(lifecycle: Lifecycle, at: number): ChildState {
  return { lifecycle, runtime: 'idle', at };
}

export function definedFields<Fields extends object>(fields: Fields): Partial<Fields> {
  return Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)) as Partial<Fields>;
}

function withState(child: Child, state: ChildState): Child {
  // `shutdown` is what is assumed of a child with no ending on record, so a late account of its end is still news.
  const explainsEnd = child.lifecycle === 'shutdown' && isFinished(state);
  if (state.at < child.at && !explainsEnd) return child;
  const { lifecycle, runtime, attention, at, freshUntil } = state;
  const isSame = lifecycle === child.lifecycle && runtime === child.runtime && attention === child.attention;
  return { ...child, lifecycle, runtime, attention, at, freshUntil, changedAt: isSame ? child.changedAt : at };
}

export function seeChild(children: readonly Child[], identity: ChildIdentity, state?: ChildState): readonly Child[] {
  const known = children.find(({ id }) => id === identity.id);
  const blank: Child = { id: identity.id, lifecycle: 'unknown', runtime: 'unknown', at: 0, changedAt: 0 };
  const startedAt = known?.startedAt ?? identity.startedAt ?? state?.at;
  const described = { ...(known ?? blank), ...definedFields(identity), startedAt };
  const child = state ? withState(described, state) : described;
  if (known) return children.map((other) => (other === known ? child : other));
  const evicted = children.length < MAX_CHILDREN ? undefined : (children.find(isFinished) ?? children[0]);
  return [...children.filter((other) => other !== evicted), child];
}

/** Ends the unfinished children that `test` picks and that have done nothing since `at`. */
export function shutDown(children: readonly Child[], at: number, test = (_child: Child) => true): readonly Child[] {
  const isLeft = (child: Child) => !isFinished(child) && child.at <= at && test(child);
  if (!children.some(isLeft)) return children;
  return children.map((child) => (isLeft(child) ? withState(child, finished('shutdown', at)) : child));
}

/** The children as they can be believed now: one whose evidence has expired is in an unknown state. */
export function currentChildren({ children, workers, childrenFreshUntil }: Session, now: number): readonly Child[] {
  const areFresh = isFresh({ freshUntil: childrenFreshUntil }, now);
  const own = children.map(
    (child): Child =>
      isFinished(child) || (areFresh && isFresh(child, now))
        ? child
        : { ...child, lifecycle: 'unknown', runtime: 'unknown', attention: undefined },
  );
  return workers.length > 0 ? [...own, ...workers] : own;
}

export function isWorking(child: Pick<ChildState, 'lifecycle' | 'runtime'>): boolean {
  return (
    !isFinished(child) && (child.runtime === 'active' || (child.lifecycle !== 'unknown' && child.runtime !== 'idle'))
  );
}
