import type { Reply } from '../../protocol/requests.ts';
import type { Snapshot } from '../../protocol/snapshot.ts';
import type { Agent, Integration } from '../../seams/agents/agent.ts';
import { integrationsOf, isInstalled, planFor } from '../setup/plan.ts';
import type { Finding } from './finding.ts';

export interface DaemonView {
  readonly snapshot: Snapshot;
  readonly health: Reply<'agent-diagnostics'>;
}

const SETUP = 'switchboard-ctl setup';

function integrationFinding(agent: Agent, integration: Integration): Finding {
  const subject = agent.title;
  const { changes, obstacle, path } = planFor(agent, integration);
  const { kind, adds, isRequired } = integration;
  if (changes.length === 0 && !obstacle) return { subject, state: 'ok', message: `${kind} installed in ${path}` };
  const problem = obstacle ? `${path} cannot be set up: ${obstacle}` : `${kind} missing or outdated, for ${adds}`;
  // An entry that no longer runs prints errors in the agent.
  const isBroken = changes.some((change) => change.startsWith('~'));
  const message = isRequired || isBroken ? problem : `status needs no setup; ${problem}`;
  return { subject, state: isRequired || isBroken ? 'fault' : 'note', message, fix: SETUP };
}

function setupFindings(agent: Agent): Finding[] {
  if (!agent.integration)
    return [{ subject: agent.title, state: 'ok', message: 'its sessions are listed, with no status' }];
  return integrationsOf(agent).map((integration) => integrationFinding(agent, integration));
}

function liveFindings(
  { name, title: subject }: Agent,
  { snapshot, health }: DaemonView,
  hasStatus: boolean,
): Finding[] {
  const sessions = snapshot.sessions.filter((session) => session.agent === name);
  const unknown = hasStatus ? sessions.filter(({ status }) => status === 'unknown') : [];
  const sources = new Set(sessions.flatMap(({ agent_graph }) => agent_graph?.source ?? []));
  const observer = Object.entries(health.observers[name] ?? {}).map(([key, value]) => `${key}=${value}`);
  const faults = (health.diagnostics ?? []).filter(({ provider }) => provider === name);
  const findings: (Finding | false)[] = [
    sessions.length > 0 && {
      subject,
      state: 'ok',
      message: `${sessions.length} session(s)${sources.size > 0 ? `, status from ${[...sources].join(', ')}` : ''}`,
    },
    observer.length > 0 && { subject, state: 'ok', message: `observer ${observer.join(' ')}` },
    ...unknown.map(
      ({ pid }): Finding => ({
        subject,
        state: 'note',
        message: `pid ${pid} has no status`,
        fix: `switchboard-ctl explain --pid ${pid}`,
      }),
    ),
    faults.length > 0 && {
      subject,
      state: 'note',
      message: `met ${faults.map(({ category, count }) => `${category} (${count})`).join(', ')}`,
      fix: 'switchboard-ctl diagnose --observer',
    },
  ];
  return findings.filter((finding) => finding !== false);
}

export function agentFindings(agent: Agent, daemon: DaemonView | undefined): Finding[] {
  const live = daemon ? liveFindings(agent, daemon, agent.createAdapter !== undefined) : [];
  const isPresent = isInstalled(agent) || daemon?.snapshot.sessions.some((session) => session.agent === agent.name);
  if (isPresent) return [...setupFindings(agent), ...live];
  return agent.integration ? [{ subject: agent.title, state: 'note', message: 'not installed' }] : [];
}
