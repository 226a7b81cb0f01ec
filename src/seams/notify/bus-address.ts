import { statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { attempt } from '../process/files.ts';

function localAddress(kind: string | undefined, name: string): string[] {
  if (kind === 'abstract') return [`@${name}`];
  return isAbsolute(name) && attempt(() => statSync(name).isSocket()) ? [name] : [];
}

/**
 * The session bus's socket, with `@` before an abstract name. It goes by the environment alone: the library would also
 * search the home folder, start programs and use TCP, and so could reach a desktop that this process is kept from.
 */
export function sessionBusAddress(environment = process.env): string | undefined {
  const { DBUS_SESSION_BUS_ADDRESS: named, XDG_RUNTIME_DIR: runtime } = environment;
  if (!named) return runtime ? localAddress('path', join(runtime, 'bus'))[0] : undefined;
  return named.split(';').flatMap((address) => {
    const [, kind, name] = /^unix:(?:.*,)?(path|abstract)=([^,]+)/.exec(address) ?? [];
    return name ? localAddress(kind, attempt(() => decodeURIComponent(name)) ?? name) : [];
  })[0];
}
