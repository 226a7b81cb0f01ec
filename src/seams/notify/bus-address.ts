import { statSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { attempt } from '../process/files.ts';

function localAddress(kind: string | undefined, name: string): string[] {
  const isThere = kind === 'abstract' || (isAbsolute(name) && attempt(() => statSync(name).isSocket()));
  return isThere ? [`unix:${kind}=${name}`] : [];
}

/**
 * The session bus, by the environment alone. The library would also ask the X server, start programs and open TCP
 * connections, and so could reach a desktop that this process was kept from.
 */
export function sessionBusAddress(environment = process.env): string | undefined {
  const { DBUS_SESSION_BUS_ADDRESS: named, XDG_RUNTIME_DIR: runtime } = environment;
  if (!named) return runtime ? localAddress('path', join(runtime, 'bus'))[0] : undefined;
  return named.split(';').flatMap((address) => {
    const [, kind, name] = /^unix:(?:.*,)?(path|abstract)=([^,]+)/.exec(address) ?? [];
    return name ? localAddress(kind, attempt(() => decodeURIComponent(name)) ?? name) : [];
  })[0];
}
