/** From notices to what the desktop shows, and to what the user's command is given. */
import { homedir } from 'node:os';
import { folderOf, withHost } from '../../core/label.ts';
import { clipped, type Story, word } from '../../core/notice-text.ts';
import type { Notice } from '../../core/notices.ts';
import { type Identity, selectorOf } from '../../core/selector.ts';
import type { Session } from '../../core/session.ts';
import { printable } from '../../core/text.ts';
import type { QueuedPrompt } from '../../protocol/prompts.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import { type Button, CLICK, type Popup } from '../../seams/notify/popup.ts';
import { HOSTNAME } from '../publisher.ts';

/** A notice, with all that is needed to tell it. */
export interface Item {
  readonly notice: Notice;
  readonly session: Session;
  readonly row: WireSession;
  readonly label: string;
  /** The session's, oldest first. None for one on another host. */
  readonly prompts: readonly QueuedPrompt[];
}

export type Items = readonly [Item, ...Item[]];

export type Deed =
  { readonly kind: 'jump'; readonly target: Identity } | { readonly kind: 'allow' | 'deny'; readonly promptId: string };

export interface Card extends Popup {
  readonly buttons: readonly (Button & { readonly deed: Deed })[];
}

/** Far below the kernel's limit for one variable, and about what push services take. */
const REQUEST_VARIABLE_LENGTH = 4000;

function identityOf({ row: { hostname = HOSTNAME, pid, started_at } }: Item): Identity {
  return { hostname, pid, started_at };
}

function requestOf(prompt: QueuedPrompt | undefined): string | undefined {
  return prompt?.questions?.[0]?.question ?? prompt?.text;
}

function storyOf({ notice, session, row, label, prompts }: Item, withRequest: boolean): Story {
  const [prompt, ...others] = prompts;
  const wait = prompt ?? row.waiting_for;
  return {
    kind: notice.kind,
    label,
    agent: session.agent,
    folder: folderOf(row, homedir()),
    turnMs: notice.turnMs,
    failure: session.failure?.kind,
    attention: wait?.kind,
    tool: wait?.tool,
    child: prompt?.child && (prompt.child.name ?? 'subagent'),
    request: withRequest ? requestOf(prompt) : undefined,
    more: others.length,
  };
}

function wordingOf([first, ...rest]: Items, withRequest: boolean) {
  return word([storyOf(first, withRequest), ...rest.map((item) => storyOf(item, withRequest))]);
}

/** Only the prompt that this very notice was raised for. */
function answerablePrompt([{ notice, prompts }, ...rest]: Items): QueuedPrompt | undefined {
  return rest.length === 0 && prompts[0]?.id === notice.promptId ? prompts[0] : undefined;
}

function verdictButtons(prompt: QueuedPrompt | undefined, showsWholeRequest: boolean): Card['buttons'] {
  if (!prompt) return [];
  const button = (kind: 'allow' | 'deny', label: string) =>
    prompt.answers.includes(kind)
      ? [{ key: `${kind}-${prompt.id}`, label, needsBody: kind === 'allow', deed: { kind, promptId: prompt.id } }]
      : [];
  // Deny comes first, since a menu of actions opens on its first line.
  return [...button('deny', 'Deny'), ...(showsWholeRequest && !prompt.questions ? button('allow', 'Allow') : [])];
}

export function cardFor(items: Items, withRequest: boolean): Card {
  const { title, body, showsWholeRequest } = wordingOf(items, withRequest);
  const [first] = items;
  const { notice } = first;
  const verdicts = verdictButtons(answerablePrompt(items), showsWholeRequest);
  // dunst takes a lone action for the default one, so an answer never comes without Jump.
  const target = items.find(({ session }) => session.placement.navigable) ?? (verdicts[0] && first);
  const jump = target && { key: CLICK, label: 'Jump', deed: { kind: 'jump', target: identityOf(target) } as const };
  return {
    key: `${notice.group}`,
    edition: Math.max(...items.map((item) => item.notice.dueAt)),
    title,
    body,
    stays: notice.kind === 'permission' || notice.kind === 'error',
    buttons: jump ? [jump, ...verdicts] : [],
  };
}

const DEED_FAILURES = { jump: 'Could not jump', allow: 'Could not allow it', deny: 'Could not deny it' };

export function failureCard({ kind }: Deed, cause: string, at: number): Card {
  const [title, body] = [DEED_FAILURES[kind], clipped(cause, 200)];
  return { key: 'failure', edition: at, title, body, stays: false, buttons: [] };
}

/** Every variable is always set, so that none is inherited from the daemon. Those of one session are the first's. */
export function variablesFor(items: Items, withRequest: boolean): Record<string, string> {
  const { title, body } = wordingOf(items, withRequest);
  const [{ notice, session, row, label }] = items;
  const request = withRequest && items.length === 1 ? requestOf(items[0].prompts[0]) : undefined;
  return {
    SWITCHBOARD_EVENT: notice.kind,
    SWITCHBOARD_TITLE: title,
    SWITCHBOARD_BODY: body,
    SWITCHBOARD_COUNT: `${items.length}`,
    SWITCHBOARD_SELECTOR: selectorOf(identityOf(items[0])),
    SWITCHBOARD_AGENT: session.agent,
    SWITCHBOARD_NAME: clipped(label, 200),
    SWITCHBOARD_CWD: printable(withHost(row, row.cwd)),
    SWITCHBOARD_PROMPT_ID: answerablePrompt(items)?.id ?? '',
    SWITCHBOARD_REQUEST: clipped(request ?? '', REQUEST_VARIABLE_LENGTH),
  };
}
