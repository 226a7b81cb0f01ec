/** From a request to its response, whichever way it came. */
import { select } from '../core/selector.ts';
import { runQuickly } from '../ctl/quick.ts';
import { messageOf } from '../protocol/errors.ts';
import { installedBuild } from '../protocol/installation.ts';
import { VERSION } from '../protocol/program.ts';
import { type Ask, parseRequest, type Question, type Reply } from '../protocol/requests.ts';
import { faultCounts } from '../seams/agents/diagnostics.ts';
import type { Diagnosis } from './diagnosis.ts';
import type { Navigator } from './navigation/navigator.ts';
import { HOSTNAME, type Publisher, type View } from './publisher.ts';
import type { Roster } from './roster.ts';

/** Read at the start, since an upgrade replaces it on disk. */
const BUILD = installedBuild();

export interface Service {
  readonly publisher: Publisher;
  readonly roster: Roster;
  readonly diagnosis: Diagnosis;
  readonly navigator: Navigator;
}

export type Response = { readonly reply: string | Buffer } | { readonly stream: View };

export function errorLine(message: string): string {
  return `${JSON.stringify({ error: message })}\n`;
}

function viewOf({ cmd }: { cmd: string }): View {
  return cmd.endsWith('-all') ? 'aggregate' : 'local';
}

async function answer(question: Question, service: Service, caller: number, sentAt?: number): Promise<Reply> {
  const { publisher, roster, diagnosis, navigator } = service;
  switch (question.cmd) {
    case 'list':
    case 'list-all':
      return { snapshot: publisher.current().snapshot(viewOf(question)) };
    case 'agent-hook':
      roster.deliver(question.agent, caller, {
        event: question.event,
        payload: question.payload,
        at: Math.min(sentAt ?? Number.POSITIVE_INFINITY, Date.now()),
      });
      return { ok: true };
    case 'focus':
      await navigator.focus(select(publisher.current().snapshot('aggregate').sessions, question.selector ?? ''));
      return { ok: true };
    case 'focus-session':
      await navigator.focus(question);
      return { ok: true };
    case 'cycle':
      await navigator.cycle(question.direction);
      return { ok: true };
    case 'attention':
      await navigator.attention();
      return { ok: true };
    case 'explain':
      if (question.hostname && question.hostname.toLowerCase() !== HOSTNAME)
        throw new Error('explain answers only for this host');
      return { ok: true, explanation: diagnosis.explain(question.pid) };
    case 'last-reply':
      return { ok: true, reply: roster.lastReply(question.pid, Date.parse(question.started_at)) };
    case 'version':
      return { ok: true, version: VERSION, build: BUILD, pid: process.pid };
    case 'decisions':
      return { ok: true, decisions: diagnosis.decisions };
    case 'agent-diagnostics': {
      const diagnostics = faultCounts();
      return { ok: true, diagnostics: diagnostics.length > 0 ? diagnostics : undefined, observers: roster.health() };
    }
  }
}

/** `caller` is the pid at the other end of the socket. */
export async function respond(json: unknown, service: Service, caller: number): Promise<Response> {
  try {
    const request = parseRequest(json);
    switch (request.cmd) {
      case 'list':
      case 'list-all':
        return { reply: service.publisher.current().replyLine(viewOf(request)) };
      case 'subscribe':
      case 'subscribe-all':
        return { stream: viewOf(request) };
      case 'run':
        return {
          reply: await runQuickly(request, ((question: Question) =>
            answer(question, service, caller, request.at)) as Ask),
        };
      default:
        return { reply: `${JSON.stringify(await answer(request, service, caller))}\n` };
    }
  } catch (error) {
    return { reply: errorLine(messageOf(error)) };
  }
}
