import { homedir } from 'node:os';
import { createInterface } from 'node:readline/promises';
import { abbreviateHome, printable } from '../../core/text.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { AGENTS } from '../../seams/agents/registry.ts';
import { isInstalled, type Plan, planFor } from './plan.ts';

function say(text: string, indent = ''): void {
  for (const line of text.split('\n')) console.log(indent + printable(line));
}

function heading({ agent, path }: Plan): string {
  return `${agent.title}: ${printable(abbreviateHome(path, homedir()))}`;
}

function sayObstacle(plan: Plan, obstacle: string): void {
  say(`${heading(plan)} is left untouched: ${obstacle}.`);
  say(plan.byHand, '  ');
}

function show(plan: Plan, isRemoval: boolean): void {
  if (plan.obstacle) sayObstacle(plan, plan.obstacle);
  else if (plan.changes.length > 0) {
    say(isRemoval ? heading(plan) : `${heading(plan)} (adds ${plan.integration.adds})`);
    say(plan.changes.join('\n'), '  ');
  } else if (!isRemoval) say(`${heading(plan)} is already set up.`);
}

async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) throw new Error('nothing was changed: there is no terminal to ask on, so pass --yes');
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
  const answer = await Promise.race([prompt.question('Make these changes? [y/N] ').catch(() => ''), closed]);
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Returns whether it worked. */
function apply(plan: Plan, isRemoval: boolean): boolean {
  try {
    plan.apply();
  } catch (error) {
    sayObstacle(plan, messageOf(error));
    return false;
  }
  say(`${plan.agent.title}: ${isRemoval ? 'removed.' : `done. ${plan.integration.nextStep ?? ''}`}`.trimEnd());
  return true;
}

export async function setup({ switches }: Invocation): Promise<void> {
  const isRemoval = switches.has('remove');
  const plans = AGENTS.flatMap((agent) =>
    agent.integration && (isRemoval || isInstalled(agent)) ? [planFor(agent, agent.integration, isRemoval)] : [],
  );
  for (const plan of plans) show(plan, isRemoval);
  const pending = plans.filter(({ changes }) => changes.length > 0);
  let untouched = plans.filter(({ obstacle }) => obstacle).length;

  if (plans.length === 0) say(`No agent is installed. Looked for ${AGENTS.map(({ title }) => title).join(', ')}.`);
  else if (pending.length === 0) say('Nothing to change.');
  else if (switches.has('dry-run') || !(switches.has('yes') || (await isConfirmed()))) say('Nothing was changed.');
  else untouched += pending.filter((plan) => !apply(plan, isRemoval)).length;

  if (untouched > 0) throw new Error(`${untouched} file${untouched === 1 ? ' needs' : 's need'} changing by hand`);
}
