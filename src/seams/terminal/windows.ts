import type { Window } from '../wm/tracker.ts';

/** Braille and the other glyphs that agents animate at the start of a title. */
const SPINNER = /^(?:[\u2800-\u28ff◐◑◒◓✳✢✶✻✽·●○]\s*)+/u;

/** A title without its spinner, so that two frames of one title are equal. */
export function plainTitle(title: string): string {
  return title.trim().replace(SPINNER, '');
}

/** Also ignores a spinner that follows a prefix, as in `[2/3] ⠋ task`. */
export function differsBeyondSpinner(title: string, other: string): boolean {
  const still = (text: string) => text.split(' ').map(plainTitle).filter(Boolean).join(' ');
  return still(title) !== still(other);
}

/** Equal for two listings of the same windows. */
export function addressesOf(windows: readonly Window[]): string {
  return windows
    .map(({ address }) => address)
    .sort()
    .join(' ');
}
