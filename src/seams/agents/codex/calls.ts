/** Tool calls, named alike whether a hook or a rollout tells of them. */
import type { Attention, Call } from '../../../core/session.ts';
import { words } from '../arguments.ts';
import { inputHash } from '../input-hash.ts';

export const COMMAND = 'Bash';
export const ASYNC_QUESTION = 'request_user_input_async';

const COMMAND_TOOLS = words('exec_command shell shell_command');
const NEVER_ASKING = words(`write_stdin update_plan view_image tool_search sleep ${ASYNC_QUESTION}
  spawn_agent wait_agent send_input send_message followup_task resume_agent interrupt_agent close_agent list_agents
  list_agent_models get_goal create_goal update_goal list_mcp_resources list_mcp_resource_templates read_mcp_resource`);

export function describeCall(name: string | undefined, input: unknown): Pick<Call, 'tool' | 'inputHash'> {
  const tool = COMMAND_TOOLS.has(name ?? '') ? COMMAND : name;
  const { cmd, command = cmd } = Object(input);
  // The other fields of a command differ between its PreToolUse, its PermissionRequest and the rollout.
  return { tool, inputHash: inputHash(tool === COMMAND || tool === 'apply_patch' ? { command } : input) };
}

export function whatItMayAsk(tool: string | undefined): Attention | undefined {
  if (tool === 'request_user_input') return 'user_input';
  return NEVER_ASKING.has(tool ?? '') ? undefined : 'approval';
}
