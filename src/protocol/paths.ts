import { type Stats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';

type Variables = Readonly<Record<string, string | undefined>>;

/** Besides HOME, these say which daemon and hub are meant. */
export const LOCATION_VARIABLES = [
  'XDG_RUNTIME_DIR',
  'XDG_CONFIG_HOME',
  'XDG_STATE_HOME',
  'XDG_CACHE_HOME',
  'SWITCHBOARD_SCOPE',
];

/** The XDG specification says to ignore an empty or relative value. */
function xdgFolder(variable: string, environment: Variables = process.env): string | undefined {
  const folder = environment[variable];
  return folder && isAbsolute(folder) ? folder : undefined;
}

export function homeOf(environment: Variables): string {
  return environment.HOME || homedir();
}

export function expandHome(path: string, environment: Variables = process.env): string {
  return path.replace(/^~(?=$|\/)/, () => homeOf(environment));
}

export function configHome(environment: Variables = process.env): string {
  return xdgFolder('XDG_CONFIG_HOME', environment) ?? join(homeOf(environment), '.config');
}

export function currentUid(): number {
  return process.getuid?.() ?? -1;
}

/** Anyone can create a file in /tmp. */
export function refuseForeign(path: string, file: Stats | undefined): void {
  if (file && file.uid !== currentUid()) {
    throw Object.assign(new Error(`${path} belongs to another user (uid ${file.uid})`), { code: 'EACCES' });
  }
}

function ownerOf(path: string): number | undefined {
  try {
    return statSync(path).uid;
  } catch {
    return undefined;
  }
}

/** Nothing if it is unset, or is another user's, as `su` leaves it. */
export function runtimeHome(): string | undefined {
  const runtime = xdgFolder('XDG_RUNTIME_DIR');
  return runtime && (ownerOf(runtime) ?? currentUid()) === currentUid() ? runtime : undefined;
}

/** A cron job has no XDG_RUNTIME_DIR, and still reaches the desktop's daemon. */
function socketNamed(name: string): string {
  const [runtime, uid] = [runtimeHome(), currentUid()];
  if (runtime) return join(runtime, `${name}.sock`);
  const [shared, usual] = [`/tmp/${name}-${uid}.sock`, `/run/user/${uid}/${name}.sock`];
  return ownerOf(shared) !== uid && ownerOf(usual) === uid ? usual : shared;
}

/** native/relay.c finds the same path. */
export function defaultSocketPath(): string {
  return socketNamed('switchboard');
}

export function defaultHubSocketPath(): string {
  return socketNamed('switchboard-hub');
}

export function defaultStatePath(): string {
  return join(xdgFolder('XDG_CACHE_HOME') ?? join(homedir(), '.cache'), 'switchboard/state.json');
}

export function defaultConfigPath(): string {
  return join(configHome(), 'switchboard/config.json');
}

const MAX_SOCKET_PATH_BYTES = 107;

/** Node 20 cuts a longer path short without a word, and then uses some other socket. */
export function checkSocketPath(path: string): void {
  if (Buffer.byteLength(path) > MAX_SOCKET_PATH_BYTES) {
    throw new Error(`the socket path ${path} is longer than the ${MAX_SOCKET_PATH_BYTES} bytes that Linux allows`);
  }
}

export function stateFolder(): string {
  return join(xdgFolder('XDG_STATE_HOME') ?? join(homedir(), '.local/state'), 'switchboard');
}

export function hubFolder(): string {
  return join(stateFolder(), 'hub');
}

export function hubLockPath(): string {
  return join(hubFolder(), 'lock');
}

export function unitPath(unit: string): string {
  return join(configHome(), 'systemd/user', unit);
}

export function historySettingsPath(): string {
  return join(configHome(), 'switchboard/history.json');
}
