import { readFileSync } from 'node:fs';
import { text as readText } from 'node:stream/consumers';
import { printable, printableJson } from '../../core/text.ts';
import { countOf, durationOf, type Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { callHub } from '../cli/connect.ts';
import { columns, print } from '../cli/print.ts';
import type { TicketView } from './delegation.ts';
import type { Worker } from './service.ts';
import { costInWords, summaryOf } from './wording.ts';

/** As timeout(1) has it. */
const STILL_RUNNING = 124;
const VERBS = ['steer', 'abort', 'new-session', 'stop'];

/** The text alone goes to stdout, whole, so that it can be piped. */
function printResult({ switches }: Invocation, view: TicketView): void {
  const { ticket: id, state, file } = view;
  process.exitCode = state === 'done' ? 0 : state === 'queued' || state === 'running' ? STILL_RUNNING : 1;
  if (switches.has('json')) {
    console.log(printableJson(view, 2));
    return;
  }
  const text = (file ? readFileSync(file, 'utf8') : view.text)?.trimEnd();
  if (text) console.log(process.stdout.isTTY ? text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable) : text);
  console.error(printable(summaryOf({ ...view, id, file: undefined })));
}

export async function ask(invocation: Invocation): Promise<void> {
  const { operands, switches, values } = invocation;
  const [to, given] = operands;
  const { cwd, model, name, 'request-id': requestId } = values;
  const prompt = given === '-' ? await readText(process.stdin) : given;
  const order = { to, prompt, cwd, model, name, requestId, worktree: switches.has('worktree') || undefined };
  if (switches.has('async')) {
    const view = await callHub<TicketView>('agent_ask_async', order);
    print(invocation, view, [view.ticket]);
  } else {
    const timeoutMs = Math.ceil(durationOf(invocation, 'timeout'));
    printResult(invocation, await callHub('agent_ask', { ...order, timeoutMs }));
  }
}

export async function tickets(invocation: Invocation): Promise<void> {
  const { operands: [ticket] = [], values } = invocation;
  if (values.wait && !ticket) throw new UsageError('--wait needs a ticket');
  const timeoutMs = values.wait ? Math.ceil(durationOf(invocation, 'wait')) : 0;
  if (ticket) return printResult(invocation, await callHub('agent_tickets', { ticket, timeoutMs }));
  const list = await callHub<{ tickets: TicketView[] }>('agent_tickets', { limit: countOf(invocation, 'limit') });
  const rows = list.tickets.map(({ ticket, state, worker, costUsd, asker }) =>
    columns(ticket, state.padEnd(7), worker, costInWords(costUsd).padEnd(7), asker),
  );
  print(invocation, list, rows.length > 0 ? rows : ['no tickets']);
}

export async function worker(invocation: Invocation): Promise<void> {
  const [verb = '', to, text] = invocation.operands;
  if (!VERBS.includes(verb) || (verb === 'steer') !== (text !== undefined))
    throw new UsageError('use `worker steer TO TEXT`, `worker abort TO`, `worker new-session TO` or `worker stop TO`');
  const input = { to, text, requestId: invocation.values['request-id'] };
  const view = await callHub<Worker>(`agent_${verb.replace('-', '_')}`, input);
  print(invocation, view, [`${view.address} is ${view.status}`]);
}
