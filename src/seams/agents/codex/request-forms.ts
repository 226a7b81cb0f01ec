/** Each kind of request that the server puts to the user: what it says, and how an answer is spelled. */
import * as v from 'valibot';
import { lenient, parseOrNothing } from '../../../protocol/json.ts';
import { type Answer, type AnswerKind, VERDICTS } from '../../../protocol/prompts.ts';
import { type Offer, renderInput } from '../control.ts';
import { COMMAND } from './calls.ts';
import { choicesOf, questionsSchema } from './questions.ts';

export const PATCH_REQUEST = 'item/fileChange/requestApproval';

export interface Form extends Omit<Offer, 'writer' | 'since' | 'answer'> {
  resultOf(answer: Answer): object;
}

type Fields = Readonly<Record<string, unknown>>;

const ONCE: readonly AnswerKind[] = ['allow', 'deny'];
/** They route the request or restate it. Any other field is shown, so that a new one cannot be allowed unseen. */
const BOOKKEEPING = new Set(
  `threadId turnId itemId approvalId startedAtMs commandActions availableDecisions
  proposedExecpolicyAmendment proposedNetworkPolicyAmendments`.split(/\s+/),
);
const DEFAULTS: Fields = { kind: 'command', environmentId: 'local' };

const changesSchema = v.array(
  v.object({
    path: v.string(),
    diff: v.string(),
    kind: v.object({ type: v.string(), move_path: lenient(v.string()) }),
  }),
);
const turnsSchema = v.object({
  data: v.array(v.object({ items: v.array(v.object({ id: v.string(), changes: lenient(changesSchema) })) })),
});

function render(params: Fields, leadKeys?: readonly string[]): string {
  const isShown = ([key, value]: [string, unknown]) =>
    value != null && !BOOKKEEPING.has(key) && value !== DEFAULTS[key];
  return renderInput(Object.fromEntries(Object.entries(params).filter(isShown)), leadKeys);
}

function decision({ kind }: Answer): object {
  return { decision: kind === 'allow' ? 'accept' : kind === 'allow-session' ? 'acceptForSession' : 'decline' };
}

function commandForm(params: Fields): Form | undefined {
  const { command, networkApprovalContext: network, availableDecisions: available } = params;
  if (!command && !network) return undefined;
  // Codex's other lasting choices write a rule to a file.
  const lasts = Array.isArray(available) && available.includes('acceptForSession');
  const grant = network ? `network access to ${Object(network).host}` : 'this same request again';
  return {
    kind: 'approval',
    tool: COMMAND,
    text: render(params),
    answers: lasts ? VERDICTS : ONCE,
    sessionGrant: lasts ? grant : undefined,
    resultOf: decision,
  };
}

function patchForm(params: Fields, turns: unknown): Form | undefined {
  const items = parseOrNothing(turnsSchema, turns)?.data.flatMap((turn) => turn.items);
  const changes = items?.find(({ id }) => id === params.itemId)?.changes;
  if (!changes?.length) return undefined;
  const patch = changes
    .map(
      ({ path, diff, kind }) =>
        `${kind.type} ${path}${kind.move_path ? ` → ${kind.move_path}` : ''}\n${diff.trimEnd()}`,
    )
    .join('\n');
  const paths = changes.flatMap(({ path, kind }) => [path, kind.move_path ?? []].flat());
  const root = params.grantRoot ? [`anything under ${params.grantRoot}`] : [];
  return {
    kind: 'approval',
    tool: 'apply_patch',
    text: render({ patch, ...params }, ['patch']),
    answers: VERDICTS,
    sessionGrant: `later changes to ${[...paths, ...root].join(', ')}`,
    resultOf: decision,
  };
}

function permissionsForm(params: Fields): Form {
  return {
    kind: 'approval',
    tool: 'request_permissions',
    text: render(params, []),
    answers: VERDICTS,
    sessionGrant: 'these permissions in later turns',
    resultOf: ({ kind }) => ({
      permissions: kind === 'deny' ? {} : params.permissions,
      scope: kind === 'allow-session' ? 'session' : 'turn',
    }),
  };
}

function questionForm(params: Fields): Form | undefined {
  const questions = parseOrNothing(questionsSchema, params.questions);
  if (!questions) return undefined;
  return {
    kind: 'user_input',
    tool: 'request_user_input',
    questions: choicesOf(questions),
    answers: questions.every(({ options }) => options?.length) ? ['choose'] : [],
    resultOf: (answer) => {
      const choices = answer.kind === 'choose' ? answer.choices : [];
      return { answers: Object.fromEntries(questions.map(({ id }, index) => [id, { answers: choices[index] }])) };
    },
  };
}

/** The approval of an MCP call comes as a form with no fields. A server's own form or link needs the terminal. */
function elicitationForm(params: Fields): Form {
  const { message, serverName: server, url, requestedSchema: schema, _meta: meta } = params;
  const { codex_approval_kind: approves, tool_params: input } = Object(meta);
  const fields = Object.keys(Object(schema).properties ?? {}).join(', ') || undefined;
  return {
    kind: 'approval',
    text: render({ message: message ?? params.description, server, input, url, fields }, ['message']),
    answers: approves === 'mcp_tool_call' && !fields ? ONCE : [],
    resultOf: ({ kind }) => ({ action: kind === 'allow' ? 'accept' : 'decline', content: null, _meta: null }),
  };
}

const FORMS = new Map<string, (params: Fields, turns: unknown) => Form | undefined>([
  ['item/commandExecution/requestApproval', commandForm],
  [PATCH_REQUEST, patchForm],
  ['item/permissions/requestApproval', permissionsForm],
  ['item/tool/requestUserInput', questionForm],
  ['mcpServer/elicitation/request', elicitationForm],
]);

/** Nothing for a request that is not for a person, or whose content is not all known. A patch's is in `turns`. */
export function formOf(method: string, params: Fields, turns: unknown): Form | undefined {
  return FORMS.get(method)?.(params, turns);
}
