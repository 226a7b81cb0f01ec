export interface Fit<Row> {
  readonly shown: Row[];
  readonly hidden: Row[];
}

export function isRed({ status }: { readonly status: string }): boolean {
  return status === 'permission' || status === 'error';
}

/** At most `max` sessions, in list order. A red one is hidden only when every place is already red. */
export function fitSessions<Row extends { readonly status: string }>(sessions: readonly Row[], max: number): Fit<Row> {
  const byUrgency = [...sessions.filter(isRed), ...sessions.filter((session) => !isRed(session))];
  const kept = new Set(byUrgency.slice(0, Math.max(0, max)));
  return {
    shown: sessions.filter((session) => kept.has(session)),
    hidden: sessions.filter((session) => !kept.has(session)),
  };
}
