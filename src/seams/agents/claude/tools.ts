import type { Attention } from '../../../core/session.ts';

/** These wait for the user in every permission mode, even one that sends no PermissionRequest. */
export const ALWAYS_ASKING: ReadonlySet<string | undefined> = new Set(['AskUserQuestion', 'ExitPlanMode']);

/** These stay open while a child works, and it is the child that asks. */
const DELEGATING: ReadonlySet<string | undefined> = new Set(['Agent', 'Task', 'TaskOutput']);

export function attentionFor(tool: string | undefined): Attention {
  return tool === 'AskUserQuestion' ? 'user_input' : 'approval';
}

export function mayAskFor(tool: string | undefined): Attention | undefined {
  return DELEGATING.has(tool) ? undefined : attentionFor(tool);
}
