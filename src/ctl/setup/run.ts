import type { Invocation } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { AGENTS } from '../../seams/agents/registry.ts';
import { failIfUntouched, say, shortPath, shouldApply } from './dialogue.ts';
import { isInstalled, type Plan, planFor } from './plan.ts';

function heading({ agent, path }: Plan): string {
  return `${agent.title}: ${shortPath(path)}`;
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
  else if (await shouldApply(pending.length, switches))
    untouched += pending.filter((plan) => !apply(plan, isRemoval)).length;

  failIfUntouched(untouched);
}
