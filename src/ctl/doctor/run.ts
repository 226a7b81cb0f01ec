import { printable, printableJson } from '../../core/text.ts';
import { askAt, NoDaemonError } from '../../protocol/client.ts';
import { type Invocation, socketPathOf } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { loadAgents } from '../../seams/agents/registry.ts';
import { runningDaemon } from '../setup/running-daemon.ts';
import { agentFindings, type DaemonView } from './agents.ts';
import type { Finding } from './finding.ts';
import { historyFindings } from './history.ts';
import { hostFindings } from './hosts.ts';
import { hubFindings } from './hub.ts';
import { notificationFinding } from './notifications.ts';
import { projectFindings } from './projects.ts';
import { restartCommand, serviceFindings, startCommand } from './service.ts';
import { desktopFindings, kernelFindings, runtimeFindings, standingFindings } from './system.ts';

async function visitDaemon(socketPath: string): Promise<[Finding, DaemonView?]> {
  const ask = askAt(socketPath);
  const subject = 'Daemon';
  try {
    const { snapshot } = await ask({ cmd: 'list' });
    const health = await ask({ cmd: 'agent-diagnostics' });
    const running = await runningDaemon(socketPath);
    const message = `running on ${socketPath}`;
    return [
      running.mismatch
        ? { subject, state: 'fault', message: `${message}, but ${running.mismatch}`, fix: restartCommand(running) }
        : { subject, state: 'ok', message },
      { snapshot, health: { ...health, observers: health.observers ?? {} } },
    ];
  } catch (error) {
    if (error instanceof NoDaemonError)
      return [{ subject, state: 'fault', message: `not running on ${socketPath}`, fix: startCommand() }];
    return [{ subject, state: 'fault', message: messageOf(error) }];
  }
}

function format(findings: readonly Finding[]): string {
  const width = Math.max(...findings.map(({ subject }) => subject.length));
  const lines = findings.flatMap(({ subject, state, message, fix }) => [
    `${state.padEnd(5)}  ${subject.padEnd(width)}  ${message}`,
    ...(fix ? [`${''.padEnd(width + 9)}run: ${fix}`] : []),
  ]);
  return lines.map(printable).join('\n');
}

export async function doctor(invocation: Invocation): Promise<void> {
  const [running, daemon] = await visitDaemon(socketPathOf(invocation));
  const configFaults: Finding[] = [];
  const agents = await loadAgents((message) => configFaults.push({ subject: 'Config', state: 'fault', message }));
  const findings = [
    running,
    ...(daemon ? await standingFindings(socketPathOf(invocation)) : []),
    ...runtimeFindings(),
    ...(await hubFindings(agents)),
    ...serviceFindings(),
    ...kernelFindings(),
    ...(daemon ? desktopFindings(daemon.snapshot) : []),
    ...(daemon ? await hostFindings(askAt(socketPathOf(invocation))) : []),
    await notificationFinding(),
    ...projectFindings(),
    ...historyFindings(),
    ...configFaults,
    ...agents.flatMap((agent) => agentFindings(agent, daemon)),
  ];
  console.log(invocation.switches.has('json') ? printableJson(findings, 2) : format(findings));
  if (findings.some(({ state }) => state === 'fault')) process.exitCode = 1;
}
