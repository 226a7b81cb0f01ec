export interface Figure {
  readonly name: string;
  readonly unit: string;
  readonly samples: readonly number[];
}

export function ms(name: string, samples: readonly number[]): Figure {
  return { name, unit: 'ms', samples };
}

function percentile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.round(share * (sorted.length - 1))] ?? Number.NaN;
}

export function summary({ name, unit, samples }: Figure) {
  const round = (value: number) => Number(value.toPrecision(3));
  return { name, unit, n: samples.length, p50: round(percentile(samples, 0.5)), p95: round(percentile(samples, 0.95)) };
}

export function tableRow(figure: Figure): string {
  const { name, unit, n, p50, p95 } = summary(figure);
  return `| ${name.padEnd(44)} | ${`${p50} ${unit}`.padStart(12)} | ${(n > 1 ? `${p95} ${unit}` : '').padStart(12)} |`;
}

export const TABLE_HEAD = `| ${''.padEnd(44)} | ${'p50'.padStart(12)} | ${'p95'.padStart(12)} |\n|${'-'.repeat(46)}|${'-'.repeat(13)}:|${'-'.repeat(13)}:|`;
