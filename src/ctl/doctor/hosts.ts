import { setTimeout as sleep } from 'node:timers/promises';
import { readConfig } from '../../protocol/config.ts';
import type { HostStatus } from '../../protocol/hosts.ts';
import type { Ask } from '../../protocol/requests.ts';
import type { Finding } from './finding.ts';

const PATIENCE_MS = 3000;
const LOOK_MS = 100;

function findingFor({ destination, state, hostname, sessions, failure }: HostStatus): Finding {
  const subject = 'Remote';
  if (failure) return { subject, state: 'fault', message: `${destination}: ${failure.message}`, fix: failure.fix };
  if (state !== 'connected') return { subject, state: 'note', message: `${destination}: still ${state}` };
  return { subject, state: 'ok', message: `${destination}: connected to ${hostname}, with ${sessions} session(s)` };
}

/** Failed links are tried again first, so that what was just mended is not reported. */
async function freshHosts(ask: Ask): Promise<HostStatus[]> {
  const before = (await ask({ cmd: 'hosts' })).hosts;
  let { hosts } = await ask({ cmd: 'hosts', retry: true });
  for (let waited = 0; waited < PATIENCE_MS && hosts.some(({ state }) => state === 'connecting'); waited += LOOK_MS) {
    await sleep(LOOK_MS);
    ({ hosts } = await ask({ cmd: 'hosts' }));
  }
  // A host that does not answer takes longer than that to fail again.
  return hosts.map((host, index) => (host.state === 'connecting' ? (before[index] ?? host) : host));
}

export async function hostFindings(ask: Ask): Promise<Finding[]> {
  // A daemon that is too old to know the request has its own finding.
  const hosts = await freshHosts(ask).catch(() => []);
  const { remotes } = (await readConfig()).config;
  const isFollowed = (name: string) => hosts.some(({ destination }) => destination === name);
  const unread = remotes
    .filter((name) => !isFollowed(name))
    .map(
      (name): Finding => ({ subject: 'Remote', state: 'note', message: `${name}: restart the daemon to follow it` }),
    );
  return [...hosts.map(findingFor), ...unread];
}
