const RESET = /resets (?:([A-Z][a-z]{2}) (\d\d?)(?:,| at) )?(\d\d?)(?::(\d\d))? ?([ap])m(?: \(([\w/+-]+)\))?/;
const MONTHS = 'JanFebMarAprMayJunJulAugSepOctNovDec';
const MINUTE_MS = 60_000;

/** What a clock in the zone shows at that instant, as if it were UTC. */
function wallClock(instant: number, timeZone: string | undefined): number {
  return Date.parse(`${new Date(instant).toLocaleString('sv', { timeZone }).replace(' ', 'T')}Z`);
}

function instantOf(wall: number, timeZone: string | undefined): number {
  // Twice, in case the offset changes in between.
  const guess = wall - (wallClock(wall, timeZone) - wall);
  return wall - (wallClock(guess, timeZone) - guess);
}

/** The next moment that fits `resets 1:20pm (America/Los_Angeles)` or `resets Jan 5, 3pm (UTC)`. */
export function parseResetTime(text: string, now: number): number | undefined {
  const [, monthName, day, hour12, minute = '0', half, timeZone] = RESET.exec(text) ?? [];
  if (!hour12) return undefined;
  const hour = (Number(hour12) % 12) + (half === 'p' ? 12 : 0);
  try {
    const today = new Date(wallClock(now, timeZone));
    const year = today.getUTCFullYear();
    const candidates = [0, 1].map((next) =>
      monthName
        ? Date.UTC(year + next, MONTHS.indexOf(monthName) / 3, Number(day), hour, Number(minute))
        : Date.UTC(year, today.getUTCMonth(), today.getUTCDate() + next, hour, Number(minute)),
    );
    // The text drops the seconds, so a reset within this minute is not tomorrow's.
    return candidates.map((wall) => instantOf(wall, timeZone)).find((instant) => instant > now - MINUTE_MS);
  } catch {
    // An unknown zone.
    return undefined;
  }
}
