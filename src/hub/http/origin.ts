/** Keeps out the pages that the person's browser has open: any of them can send requests to loopback. */
import { HubError } from '../errors.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '[::1]'];

/** Any port counts, as an SSH tunnel may change it. But another port is another origin. */
export function checkHostAndOrigin(host = '', origin: string | undefined, otherHosts: readonly string[]): void {
  const asked = host.toLowerCase();
  const name = asked.replace(/:\d+$/, '');
  if (![...LOOPBACK, ...otherHosts].includes(name)) {
    throw new HubError(
      'FORBIDDEN',
      `the hub does not answer to "${name.slice(0, 100)}"; see http.hosts in config.json`,
    );
  }
  if (origin !== undefined && ![`http://${asked}`, `https://${asked}`].includes(origin.toLowerCase())) {
    throw new HubError('FORBIDDEN', `requests from ${origin.slice(0, 100)} are refused`);
  }
}
