/** From a request to its response, whichever way it came. */
import { type Identity, select } from '../core/selector.ts';
import { runQuickly } from '../ctl/quick.ts';
import { messageOf } from '../protocol/errors.ts';
import { installedBuild } from '../protocol/installation.ts';
import { standingFaults } from '../protocol/log.ts';
import { VERSION } from '../protocol/program.ts';
import { type Ask, parseRequest, type Question, type Reply } from '../protocol/requests.ts';
import { wireTime } from '../protocol/snapshot.ts';
import { faultCounts } from '../seams/agents/diagnostics.ts';
import { lastReplies } from '../seams/agents/last-reply.ts';
import { type Caller, holdable } from './caller.ts';
import type { Diagnosis } from './diagnosis.ts';
import type { FollowedProcess } from './followed-process.ts';
import type { History } from './history/index.ts';
import type { Navigator } from './navigation/navigator.ts';
import type { PromptQueue } from './prompt-queue.ts';
import { type Feed, HOSTNAME, isElsewhere, type Publisher, type View } from './publisher.ts';
import type { Federation } from './remotes.ts';
import type { Roster } from './roster.ts';
import type { WorkerRows } from './workers.ts';

/** Read at the start, since an upgrade replaces it on disk. */
const BUILD = installedBuild();

export interface Service {
  readonly publisher: Publisher;
  readonly roster: Roster;
  readonly prompts: PromptQueue;
  readonly diagnosis: Diagnosis;
  readonly navigator: Navigator;
  readonly history: History;
  readonly federation: Federation;
  readonly workers: WorkerRows;
}

export type Response = { readonly reply: string | Buffer } | { readonly stream: Feed };

export function errorLine(message: string): string {
  return `${JSON.stringify({ error: message })}\n`;
}

function viewOf({ cmd }: { cmd: string }): View {
  return cmd.endsWith('-all') ? 'aggregate' : 'local';
}

function liveProcess({ roster, workers }: Service, { hostname, pid, started_at }: Identity): FollowedProcess {
  if (isElsewhere(hostname)) throw new Error(`session ${pid} is on ${hostname}, and only its status crosses SSH`);
  if (workers.hasRow(pid)) throw new Error(`session ${pid} is one of the hub's workers: reach it with switchboard-hub`);
  const process = roster.get(pid);
  if (process?.current().startedAt !== Date.parse(started_at))
    throw new Error(`local session ${pid} is no longer live`);
  return process;
}

async function answer(question: Question, service: Service, caller: Caller, relayed?: { at?: number }): Promise<Reply> {
  const { prompts, publisher, roster, diagnosis, navigator, federation } = service;
  switch (question.cmd) {
    case 'list':
    case 'list-all':
      return { snapshot: publisher.current().snapshot(viewOf(question)) };
    case 'agent-hook': {
      const { hold, output } = holdable(caller, relayed !== undefined);
      const at = Math.min(relayed?.at ?? Number.POSITIVE_INFINITY, Date.now());
      const { agent, event, payload } = question;
      const deliver = roster.route(agent, caller.pid, { event, payload, at, hold: question.hold ? hold : undefined });
      // The agent is waiting for the relay, which needs no more than to have been traced.
      if (relayed && !question.hold) setImmediate(deliver);
      else deliver();
      return { ok: true, output: await output() };
    }
    case 'activity':
      service.history.activity(question.activity);
      return { ok: true };
    case 'history-reload':
      return { ok: true, folder: await service.history.reload() };
    case 'version':
      return { ok: true, version: VERSION, build: BUILD, pid: process.pid };
    case 'prompts':
      return { ok: true, prompts: prompts.list() };
    case 'answer':
      if (roster.isUnderAgent(caller.pid))
        throw new Error('only a person may answer a prompt, and this was run by an agent');
      await prompts.answer(question.id, question.answer);
      return { ok: true };
    case 'trace': {
      const found = roster.sessionAbove(question.pid);
      const session = found && {
        hostname: HOSTNAME,
        pid: found.pid,
        started_at: wireTime(found.startedAt),
        agent: found.agent,
        cwd: found.cwd,
      };
      return { ok: true, under_agent: roster.isUnderAgent(question.pid), session };
    }
    case 'worker':
      service.workers.take(caller, question.address, question.report);
      return { ok: true };
    case 'send': {
      const { agent, control } = liveProcess(service, question);
      const detail = `${agent.title} has no channel for messages`;
      return { ok: true, delivery: (await control?.send?.(question.text)) ?? { outcome: 'unsupported', detail } };
    }
    case 'replies': {
      const process = liveProcess(service, question);
      const replies = await process.control?.replies?.(question.count);
      return {
        ok: true,
        replies: replies ?? lastReplies(process.agent, process.current().conversation?.transcript, question.count),
      };
    }
    case 'focus':
      await navigator.focus(select(publisher.current().snapshot('local').sessions, question.selector ?? ''));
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
    case 'hosts':
      return { ok: true, hosts: federation.remotes?.hosts(question.retry) ?? [] };
    case 'announce-bindings':
      (await federation.exports()).announce();
      return { ok: true };
    case 'pane-bind':
    case 'pane-state':
      federation.remotes?.hearFromPane(question);
      return { ok: true };
    case 'explain':
      if (isElsewhere(question.hostname)) throw new Error('explain answers only for this host');
      return { ok: true, explanation: diagnosis.explain(question.pid) };
    case 'faults':
      return { ok: true, faults: standingFaults() };
    case 'decisions':
      return { ok: true, decisions: diagnosis.decisions };
    case 'agent-diagnostics': {
      const diagnostics = faultCounts();
      return { ok: true, diagnostics: diagnostics.length > 0 ? diagnostics : undefined, observers: roster.health() };
    }
  }
}

export async function respond(json: unknown, service: Service, caller: Caller): Promise<Response> {
  try {
    const request = parseRequest(json);
    switch (request.cmd) {
      case 'list':
      case 'list-all':
        return { reply: Buffer.concat(service.publisher.current().replyPieces(viewOf(request))) };
      case 'subscribe':
      case 'subscribe-all':
        return { stream: service.publisher.feed(viewOf(request)) };
      case 'subscribe-frames':
        return { stream: (await service.federation.exports()).frames };
      case 'run':
        return {
          reply: await runQuickly(request, ((question: Question) => answer(question, service, caller, request)) as Ask),
        };
      default:
        return { reply: `${JSON.stringify(await answer(request, service, caller))}\n` };
    }
  } catch (error) {
    return { reply: errorLine(messageOf(error)) };
  }
}
