import type { Invocation } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { AGENTS } from '../../seams/agents/registry.ts';
import { failIfUntouched, say, shortPath, shouldApply } from './dialogue.ts';
import { integrationsOf, isInstalled, type Plan, planFor } from './plan.ts';

type PartsOf = typeof integrationsOf;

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
function apply(plan: Plan): boolean {
  try {
    plan.apply();
  } catch (error) {
    sayObstacle(plan, messageOf(error));
    return false;
  }
  return true;
}

/** Returns how many files were left untouched. */
function applyAll(plans: readonly Plan[], isRemoval: boolean, partsOf: PartsOf): number {
  const failed = plans.filter((plan) => !apply(plan));
  for (const agent of new Set(plans.map((plan) => plan.agent))) {
    if (failed.some((plan) => plan.agent === agent)) continue;
    say(`${agent.title}: ${isRemoval ? 'removed.' : `done. ${partsOf(agent)[0]?.nextStep ?? ''}`}`.trimEnd());
  }
  return failed.length;
}

export async function setup({ switches }: Invocation): Promise<void> {
  const isRemoval = switches.has('remove');
  const partsOf: PartsOf = switches.has('mcp') ? ({ mcp }) => (mcp ? [mcp] : []) : integrationsOf;
  const plans = AGENTS.flatMap((agent) =>
    isRemoval || isInstalled(agent) ? partsOf(agent).map((part) => planFor(agent, part, isRemoval)) : [],
  );
  for (const plan of plans) show(plan, isRemoval);
  const pending = plans.filter(({ changes }) => changes.length > 0);
  let untouched = plans.filter(({ obstacle }) => obstacle).length;

  if (plans.length === 0) say(`No agent is installed. Looked for ${AGENTS.map(({ title }) => title).join(', ')}.`);
  else if (await shouldApply(pending.length, switches)) untouched += applyAll(pending, isRemoval, partsOf);

  failIfUntouched(untouched);
}
