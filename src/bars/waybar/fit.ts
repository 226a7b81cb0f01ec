/** A row of Waybar modules does not wrap, so its labels share the columns that there are. */
import { clip, widthOf } from '../../tui/line.ts';

/** A chip's padding, border, margin and spacing. It mirrors waybar/switchboard.css and waybar/claude.jsonc. */
const CHIP_BOX_PX = 24;
const COLUMN_PX = 8.05;
/** The status glyph and its space. */
const GLYPH_COLUMNS = 2;
const MIN_LABEL_COLUMNS = 3;

export function columnsFor(chips: number, widthPx: number): number {
  return Math.floor((widthPx - CHIP_BOX_PX * chips) / COLUMN_PX) - GLYPH_COLUMNS * chips;
}

/** Short labels stay whole and long ones share the rest evenly. */
export function fitLabels(labels: readonly string[], columns: number): string[] {
  const widths = labels.map(widthOf);
  const usedAt = (cap: number) => widths.reduce((sum, width) => sum + Math.min(width, cap), 0);
  if (usedAt(Number.POSITIVE_INFINITY) <= columns) return [...labels];
  let cap = MIN_LABEL_COLUMNS;
  while (usedAt(cap + 1) <= columns) cap++;

  // A spare column does the most for a label that it makes whole.
  const cut = widths.flatMap((width, index) => (width > cap ? [{ index, isNearlyWhole: width === cap + 1 }] : []));
  const favoured = cut
    .sort((one, other) => Number(other.isNearlyWhole) - Number(one.isNearlyWhole))
    .slice(0, Math.max(0, columns - usedAt(cap)));
  return labels.map((label, at) => clip(label, cap + Number(favoured.some(({ index }) => index === at))));
}
