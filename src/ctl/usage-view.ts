import stringWidth from 'string-width';
import { abbreviateHome, printable } from '../core/text.ts';
import { type Cost, formatUsd } from '../history/pricing/cost.ts';
import type { Figures, Report, Row } from '../history/usage/report.ts';

const FIGURE_HEADS = ['requests', 'input', 'cache read', 'cache write', 'output', 'cost'];

const grouped = (count = 0) => `${count}`.replace(/\B(?=(\d{3})+$)/g, ',');

function figureCells({ requests, usage, cost }: Figures): string[] {
  const tokens = [usage.input_tokens, usage.cached_input_tokens, usage.cache_write_input_tokens, usage.output_tokens];
  return [...[requests, ...tokens].map((count) => grouped(count)), formatUsd(cost)];
}

function tableOf(rows: readonly string[][], textColumns: number): string[] {
  const measured = rows.map((row) => row.map(printable).map((text) => ({ text, width: stringWidth(text) })));
  const widths = (rows[0] ?? []).map((_, at) => measured.reduce((most, row) => Math.max(most, row[at]?.width ?? 0), 0));
  return measured.map((row) =>
    row
      .map(({ text, width }, column) => {
        const gap = ' '.repeat((widths[column] ?? 0) - width);
        return column < textColumns ? text + gap : gap + text;
      })
      .join('  '),
  );
}

function notesOf(cost: Cost): string[] {
  const { unpriced_reasons: reasons, pricing_stale: isStale, pricing_retrieved_at: date = '' } = cost;
  return [
    'Costs are API-equivalent: what these tokens cost at list prices, not what a subscription bills.',
    ...(reasons ? [`Left out of the cost (+): ${printable(reasons.join('; '))}.`] : []),
    ...(isStale ? [`Stale prices, from ${date.slice(0, 10)}: run \`switchboard-ctl pricing refresh\`.`] : []),
  ];
}

export function formatReport({ by, rows, totals }: Report, home: string): string {
  if (rows.length === 0) return "no requests found in the agents' logs";
  const heads = by === 'session' ? [by, 'agent', 'project'] : [by];
  const textCells = ({ key, agents, project = '' }: Row) =>
    [key, agents.join(), project].slice(0, heads.length).map((text) => abbreviateHome(text, home) || '-');
  const table = [
    [...heads, ...FIGURE_HEADS],
    ...rows.map((row) => [...textCells(row), ...figureCells(row)]),
    [...heads.map((_, column) => (column === 0 ? 'total' : '')), ...figureCells(totals)],
  ];
  return [...tableOf(table, heads.length), '', ...notesOf(totals.cost)].join('\n');
}
