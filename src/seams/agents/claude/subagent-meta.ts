/** `agent-<id>.meta.json`, beside a subagent's transcript. */
import * as v from 'valibot';
import type { ChildIdentity, Lifecycle } from '../../../core/session.ts';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';

const MAX_LABEL_LENGTH = 120;
const label = lenient(
  v.pipe(
    v.string(),
    v.transform((text) => [...text].slice(0, MAX_LABEL_LENGTH).join('') || undefined),
  ),
);
const flag = lenient(v.boolean());

const metaSchema = v.object({
  name: label,
  agentType: label,
  description: label,
  parentAgentId: label,
  inWorkflowRun: flag,
  finished: flag,
  stoppedByUser: flag,
});

export function parseMeta(
  content: string,
  id: string,
  workflowId?: string,
): { child: ChildIdentity; ending?: Lifecycle } | undefined {
  const meta = parseOrNothing(metaSchema, parseJsonOrNothing(content));
  if (!meta) return undefined;
  // A workflow agent with no label of its own is described by its prompt.
  const description = workflowId || meta.inWorkflowRun ? undefined : meta.description;
  return {
    child: { id, parentId: meta.parentAgentId, nickname: meta.name, role: meta.agentType, description, workflowId },
    ending: meta.stoppedByUser ? 'interrupted' : meta.finished ? 'completed' : undefined,
  };
}
