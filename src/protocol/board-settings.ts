/** The `board` section of config.json. */
import * as v from 'valibot';

function wholeNumber(most: number, fallback: number) {
  const fault = `must be a whole number from 0 to ${most}`;
  return v.optional(v.pipe(v.number(fault), v.integer(fault), v.minValue(0, fault), v.maxValue(most, fault)), fallback);
}

export const boardSchema = v.strictObject({
  intern_up_to: wholeNumber(10, 4),
  coder_up_to: wholeNumber(10, 6),
  archive_after_days: wholeNumber(36_500, 14),
});

export type BoardSettings = v.InferOutput<typeof boardSchema>;

export const DEFAULT_BOARD = v.parse(boardSchema, {});
