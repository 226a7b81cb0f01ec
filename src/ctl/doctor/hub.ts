import { json } from 'node:stream/consumers';
import { messageOf } from '../../protocol/errors.ts';
import { type AboutHub, connectIfRunning, requestOn, withPatience } from '../../protocol/hub-client.ts';
import { defaultHubSocketPath } from '../../protocol/paths.ts';
import { VERSION } from '../../protocol/program.ts';
import type { Agent } from '../../seams/agents/agent.ts';
import { isInstalled, type Plan, planFor } from '../setup/plan.ts';
import type { Finding } from './finding.ts';

const subject = 'Hub';

async function processFinding(): Promise<Finding> {
  try {
    const socket = await connectIfRunning();
    if (!socket) return { subject, state: 'ok', message: 'not running; it starts on first use' };
    const response = await requestOn(withPatience(socket), 'GET', `/about?version=${VERSION}`);
    const { pid, url, isOutdated } = (await json(response)) as AboutHub;
    const message = `running on ${defaultHubSocketPath()}${url ? ` and ${url}` : ''} (pid ${pid})`;
    if (!isOutdated) return { subject, state: 'ok', message };
    return {
      subject,
      state: 'note',
      message: `${message}, but Switchboard or config.json has changed since it started`,
      fix: 'switchboard-hub stop',
    };
  } catch (error) {
    return { subject, state: 'fault', message: messageOf(error) };
  }
}

function registrationFindings(agents: readonly Agent[]): Finding[] {
  const plans = agents.flatMap((agent) => (agent.mcp && isInstalled(agent) ? planFor(agent, agent.mcp) : []));
  const signOf = ({ changes, obstacle }: Plan) => (obstacle ? '+' : changes[0]?.[0]);
  const finding = (sign: string | undefined, state: Finding['state'], what: string): Finding[] => {
    const titles = plans.filter((plan) => signOf(plan) === sign).map(({ agent }) => agent.title);
    const fix = sign && 'switchboard-ctl setup --mcp';
    return titles.length > 0 ? [{ subject, state, message: `${what} ${titles.join(', ')}`, fix }] : [];
  };
  return [
    ...finding(undefined, 'ok', 'its tools are set up in'),
    ...finding('+', 'note', 'its tools are not set up in'),
    ...finding('~', 'fault', 'a program that is gone is named as the hub in'),
  ];
}

export async function hubFindings(agents: readonly Agent[]): Promise<Finding[]> {
  return [await processFinding(), ...registrationFindings(agents)];
}
