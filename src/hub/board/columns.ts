/** The names of columns, and the rule that picks one for a plan. */
import { COLUMNS, type Column, type ColumnId, type Role } from '../../protocol/board.ts';
import type { BoardSettings } from '../../protocol/board-settings.ts';
import { HubError } from '../errors.ts';

const ALIASES = [
  { id: 'BACKLOG', label: 'Backlog', displayModeOf: 'CREATED' },
  { id: 'CODED', label: 'Coded', legacyAliasOf: 'LEAD CODED' },
] as const;

/** By id, label or alias, in any case and with `-` or `_` for a space. */
export function columnNamed(name: string): Column {
  const spelled = name
    .trim()
    .toUpperCase()
    .replace(/[\s_-]+/g, ' ');
  const alias = ALIASES.find(({ id }) => id === spelled);
  const wanted = alias ? ('displayModeOf' in alias ? alias.displayModeOf : alias.legacyAliasOf) : spelled;
  const column = COLUMNS.find(({ id, label }) => id === wanted || label.toUpperCase() === wanted);
  if (column) return column;
  throw new HubError('BAD_INPUT', `there is no column "${name}"; there are ${COLUMNS.map(({ id }) => id).join(', ')}`);
}

export function columnOfRole(role: Role): Column {
  return columnNamed(COLUMNS.find((column) => column.role === role)?.id ?? role);
}

/** Those before any work is done. */
export function isWaitingColumn(id: ColumnId): boolean {
  return id === 'CREATED' || id === 'PLAN REVIEWED' || id === 'STAGING';
}

/** An unknown complexity goes to the lead. */
export function roleFor(complexity: string, { intern_up_to, coder_up_to }: BoardSettings): Role {
  if (Number(complexity) <= intern_up_to) return 'intern';
  return Number(complexity) <= coder_up_to ? 'coder' : 'lead';
}

export function describeColumns() {
  const always = { labelSource: 'default', enabled: true, enabledSource: 'structural' };
  return {
    builtIn: COLUMNS.map((column, order) => ({ ...column, order, ...always })),
    custom: ALIASES.map((alias) => ({ ...alias, ...always })),
    displayOnly: COLUMNS.map(({ id, label }) => ({ label, aliasOf: id })),
  };
}
