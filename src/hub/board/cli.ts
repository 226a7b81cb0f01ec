import { resolve } from 'node:path';
import { json, text as readText } from 'node:stream/consumers';
import { printableJson } from '../../core/text.ts';
import { COLUMNS, type Plan, type Report, type Terminal } from '../../protocol/board.ts';
import { countOf, type Invocation } from '../../protocol/command-line.ts';
import { codeOf, messageOf, UsageError } from '../../protocol/errors.ts';
import { requestOn } from '../../protocol/hub-client.ts';
import { callHub, connectToHub } from '../cli/connect.ts';
import { columns, print } from '../cli/print.ts';

const METHODS = ['GET', 'POST', 'PUT', 'DELETE'];

export async function init(invocation: Invocation): Promise<void> {
  const path = resolve(invocation.operands[0] ?? '.');
  try {
    const added = await callHub<{ root: string; plans: number; movedFrom?: string }>('workspace_add', { path });
    const which = added.movedFrom ? `the board that it had at ${added.movedFrom}` : 'a board';
    print(invocation, added, [columns(`${added.root} has ${which}. Plans in .switchboard/plans: ${added.plans}`)]);
  } catch (error) {
    // As with `git init`, a second time is no failure.
    if (codeOf(error) !== 'CONFLICT') throw error;
    print(invocation, { note: messageOf(error) }, [columns(messageOf(error))]);
  }
}

function cardLine({
  planId,
  starred,
  topic,
  isFeature,
  featureId,
  seat,
  completedAt,
  git,
  waitsFor,
  problem,
  planFile,
}: Plan): string {
  const facts = [
    isFeature && 'feature',
    featureId && `in ${featureId}`,
    seat && `${seat.name} ${seat.trouble ?? seat.status}`,
    completedAt && 'finished',
    typeof git?.ahead === 'number' && `${git.ahead} ahead`,
    git?.dirty && 'dirty',
    git?.problem && `worktree: ${git.problem}`,
    waitsFor && `waits for ${waitsFor.join(' ')}`,
    problem && `${planFile}: ${problem}`,
  ].filter(Boolean);
  return `${starred ? '*' : ' '} ${columns(planId, topic, facts.length > 0 ? `(${facts.join(', ')})` : '')}`;
}

export async function board(invocation: Invocation): Promise<void> {
  const plans = await callHub<Plan[]>('kanban_board');
  const lines = COLUMNS.flatMap(({ id }) => {
    const cards = plans.filter(({ kanbanColumn }) => kanbanColumn === id);
    return cards.length > 0 ? [id, ...cards.map(cardLine)] : [];
  });
  print(invocation, plans, lines.length > 0 ? lines : ['no plans']);
}

function seatLine({ friendlyName, role, team, provider, status, planIds, address }: Terminal): string {
  return columns(friendlyName, role ?? 'no role', team ? `team ${team}` : '', provider, status, ...planIds, address);
}

export async function seats(invocation: Invocation): Promise<void> {
  const result = await callHub<{ terminals: Terminal[] }>('seat_list');
  print(invocation, result, result.terminals.length > 0 ? result.terminals.map(seatLine) : ['no seats']);
}

export async function seat(invocation: Invocation): Promise<void> {
  const { name, role, team } = invocation.values;
  const session = invocation.operands[0]?.replace(/^\d+$/, 'pid:$&');
  const result = await callHub<{ terminal: Terminal }>('seat_set', { session, name, role, team });
  print(invocation, result, [seatLine(result.terminal)]);
}

export async function reports(invocation: Invocation): Promise<void> {
  const rows = await callHub<Report[]>('reports_list', {
    kind: invocation.values.kind,
    limit: countOf(invocation, 'limit'),
  });
  const lines = rows.map(({ at, kind, planId, topic, kanbanColumn, seat, detail }) =>
    columns(at, kind, planId, topic, `[${kanbanColumn ?? 'no card'}]`, `${seat} ${detail}`),
  );
  print(invocation, rows, lines.length > 0 ? lines : ['no reports']);
}

export async function api({ operands: [verb = '', path = '', given] }: Invocation): Promise<void> {
  const method = verb.toUpperCase();
  if (!METHODS.includes(method)) throw new UsageError(`the method must be one of ${METHODS.join(', ')}`);
  if (!/^\/(?!\/)/.test(path)) throw new UsageError('the path must start with one /');
  if (method === 'GET' && given !== undefined)
    throw new UsageError('GET takes no body; put the parameters in the path');
  const body = given === '-' ? await readText(process.stdin) : given;
  // So that a space may be typed as it is.
  const { pathname, search } = new URL(path, 'http://hub');
  const response = await requestOn(await connectToHub(), method, pathname + search, body);
  if (!response.headers['content-type']?.includes('json')) {
    response.destroy();
    throw new Error(`${pathname} does not answer with JSON`);
  }
  console.log(printableJson(await json(response), 2));
  if ((response.statusCode ?? 500) >= 400) process.exitCode = 1;
}
