/** The person's own commands on runs. */
import { printable } from '../../core/text.ts';
import type { Autopilot, Card, Run, RunList } from '../../protocol/cards.ts';
import { countOf, type Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { formatCard } from '../cards/cli.ts';
import { callHub } from '../cli/connect.ts';
import { columns, print } from '../cli/print.ts';
import { repositoryRoot } from '../git/repository.ts';
import { localTime } from './wording.ts';

const VERBS = ['approve', 'send-back', 'reject', 'sync', 'stop', 'continue', 'retry'];

function runLine({ id, state, provider, title, branch, cause }: Run): string {
  return columns(id, state.padEnd(11), provider, title, branch, cause && `(${cause})`);
}

function autopilotLine({ workspaceRoot, base, until, launched, maxRuns, maxAtOnce, maxLines }: Autopilot): string {
  const limits = `${launched} of ${maxRuns} runs launched on ${base}, ${maxAtOnce} at once, ${maxLines} lines each`;
  return printable(`autopilot is on in ${workspaceRoot} until ${localTime(until)}: ${limits}`);
}

export async function launch(invocation: Invocation): Promise<void> {
  const { provider, model, template, base } = invocation.values;
  const input = { plans: invocation.operands, provider, model, template, base };
  const result = await callHub<{ runs: Run[] }>('run_launch', input);
  print(invocation, result, result.runs.map(runLine));
}

export async function listRuns(invocation: Invocation): Promise<void> {
  const list = await callHub<RunList>('runs_list');
  const lines = [...list.runs.map(runLine), ...list.autopilot.map(autopilotLine)];
  print(invocation, list, lines.length > 0 ? lines : ['no runs']);
}

export async function actOnRun(invocation: Invocation): Promise<void> {
  const [verb = '', run] = invocation.operands;
  const { provider, note } = invocation.values;
  if (!VERBS.includes(verb)) throw new UsageError(`run takes one of ${VERBS.join(', ')}, not "${verb}"`);
  if (verb === 'send-back' && !note) throw new UsageError('send-back needs --note');
  if (note && !['send-back', 'continue'].includes(verb)) throw new UsageError('--note goes with send-back or continue');
  if (provider && !['continue', 'retry'].includes(verb)) throw new UsageError('--provider goes with continue or retry');
  const result = await callHub<Run>(`run_${verb.replace('-', '_')}`, { run, provider, note });
  print(invocation, result, [runLine(result)]);
}

export async function cleanup(invocation: Invocation): Promise<void> {
  const branches = invocation.operands.length > 0 ? invocation.operands : undefined;
  const input = { workspaceRoot: await repositoryRoot('.'), branches, why: 'You asked for it.' };
  const card = await callHub<Card>('propose_run_cleanup', input);
  print(invocation, card, [formatCard(card)]);
}

export async function autopilot(invocation: Invocation): Promise<void> {
  const [word] = invocation.operands;
  if (word !== 'on' && word !== 'off') throw new UsageError(`autopilot takes on or off, not "${word}"`);
  const [hours, maxRuns, maxAtOnce, maxLines] = ['hours', 'max-runs', 'max-at-once', 'max-lines'].map((name) =>
    countOf(invocation, name),
  );
  const workspaceRoot = await repositoryRoot('.');
  await callHub('autopilot_set', { on: word === 'on', workspaceRoot, hours, maxRuns, maxAtOnce, maxLines });
  const now = (await callHub<RunList>('runs_list')).autopilot.find((each) => each.workspaceRoot === workspaceRoot);
  print(invocation, { on: !!now, ...now }, [
    now ? autopilotLine(now) : printable(`autopilot is off in ${workspaceRoot}`),
  ]);
}
