import type { Ticket } from './service.ts';

export function costInWords(usd: number | null | undefined): string {
  return typeof usd === 'number' ? `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}` : 'unknown';
}

/** Everything about a ticket but its text. */
export function summaryOf({ id, worker, state, error, tools = [], costUsd, file, worktree, branch }: Ticket): string {
  return [
    `Ticket ${id} of ${worker}: ${state}${error ? ` (${error})` : ''}.`,
    tools.length > 0 && `Tools: ${tools.join(', ')}.`,
    costUsd !== undefined && `Cost: ${costInWords(costUsd)}.`,
    branch && `Branch ${branch}, in ${worktree}.`,
    file && `The whole text is in ${file}`,
  ]
    .filter(Boolean)
    .join(' ');
}

export function resultInWords(ticket: Ticket): string {
  return ticket.text ? `${summaryOf(ticket)}\nThe worker wrote:\n${ticket.text}` : summaryOf(ticket);
}
