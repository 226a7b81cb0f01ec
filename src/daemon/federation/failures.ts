/** Why a link failed, and what mends it. */
import { shellWord } from '../../core/shell.ts';
import { printable } from '../../core/text.ts';
import type { FailureCause, HostFailure } from '../../protocol/hosts.ts';

const MAX_QUOTE_LENGTH = 200;
const MAX_DESTINATION_BYTES = 512;
const SSH_FAILED = 255;
const COMMAND_NOT_FOUND = 127;

/** The other side said something that ends the link. */
export class Refusal extends Error {
  readonly reason: FailureCause;

  constructor(reason: FailureCause, message: string) {
    super(message);
    this.reason = reason;
  }
}

export function quoted(text: string): string {
  return printable(text.length > MAX_QUOTE_LENGTH ? `${text.slice(0, MAX_QUOTE_LENGTH)}…` : text);
}

export function destinationFault(destination: string): string | undefined {
  if (destination === '') return 'it is empty';
  if (destination.startsWith('-')) return 'it starts with "-", which ssh would take for an option';
  if (/[\s\p{Cc}]/u.test(destination)) return 'it holds a space or a control character; put options in ~/.ssh/config';
  if (Buffer.byteLength(destination) > MAX_DESTINATION_BYTES) return `it is longer than ${MAX_DESTINATION_BYTES} bytes`;
  return undefined;
}

/** An interactive login shell has the PATH that the person knows. */
const linkIntoPath = (program: string) => (host: string) =>
  `ssh -t ${host} '$SHELL -lic "sudo ln -s \\$(command -v ${program}) /usr/local/bin/"'`;
const tryStream = (host: string) => `ssh -n ${host} switchboard-ctl remote-stream`;
const showVersion = (host: string) => `ssh ${host} switchboard-ctl --version`;

const FIXES: Partial<Record<FailureCause, (host: string) => string>> = {
  unreachable: (host) => `ssh -v ${host} true`,
  unknown_host_key: (host) => `ssh ${host} true`,
  changed_host_key: (host) => `ssh ${host} true`,
  authentication: (host) => `ssh-copy-id ${host}`,
  ctl_missing: linkIntoPath('switchboard-ctl'),
  node_missing: linkIntoPath('node'),
  ctl_outdated: showVersion,
  schema_mismatch: showVersion,
  no_daemon: (host) => `ssh ${host} switchboard-ctl setup --service --yes`,
  duplicate_hostname: (host) => `ssh ${host} hostname`,
  local_hostname: (host) => `ssh ${host} hostname`,
  invalid_frame: tryStream,
  disconnected: tryStream,
};

export function failure(destination: string, cause: FailureCause, message: string): HostFailure {
  return { cause, message, fix: FIXES[cause]?.(shellWord(destination)) };
}

/** By OpenSSH's words, the shells', and those of both Switchboards. The first match counts. */
const SIGNS: readonly { code?: number; words: RegExp; cause: FailureCause; message: string }[] = [
  {
    words: /^switchboard-keeper: cannot run ssh/,
    cause: 'start',
    message: "ssh cannot be run: it is not on the daemon's PATH; install OpenSSH's client",
  },
  {
    code: SSH_FAILED,
    words: /REMOTE HOST IDENTIFICATION HAS CHANGED|REVOKED HOST KEY/,
    cause: 'changed_host_key',
    message: 'its host key is not the one in known_hosts; find out why before you replace it',
  },
  {
    code: SSH_FAILED,
    words: /Host key verification failed/,
    cause: 'unknown_host_key',
    message: 'its host key is unknown; connect once by hand, and check the fingerprint',
  },
  {
    code: SSH_FAILED,
    words: /Permission denied \(|Too many authentication failures/,
    cause: 'authentication',
    message:
      "authentication failed; it needs a key that asks nothing, or one in the agent at the daemon's SSH_AUTH_SOCK",
  },
  {
    words: /cannot run node|env: .?node.?: No such file/,
    cause: 'node_missing',
    message: 'node is not on the PATH that SSH commands get there',
  },
  {
    code: COMMAND_NOT_FOUND,
    words: /^/,
    cause: 'ctl_missing',
    message: 'switchboard-ctl is not on the PATH that SSH commands get there',
  },
  { words: /connect daemon: /, cause: 'no_daemon', message: 'no daemon is running there' },
  {
    words: /unknown cmd: /,
    cause: 'ctl_outdated',
    message: 'the daemon there is older than its switchboard-ctl; restart it',
  },
  {
    code: 2,
    words: /usage|unknown command/i,
    cause: 'ctl_outdated',
    message: 'switchboard-ctl there has no remote-stream; upgrade it',
  },
];

/** For an ssh that has exited. Once frames have come, a banner or a warning on stderr explains nothing. */
export function diagnose(destination: string, code: number | null, stderr: string, hadFrames: boolean): HostFailure {
  const sign = hadFrames ? undefined : SIGNS.find((known) => (known.code ?? code) === code && known.words.test(stderr));
  if (sign) return failure(destination, sign.cause, sign.message);
  const lastLine = stderr.trim().split(/\r?\n/).at(-1);
  const words = lastLine ? quoted(lastLine) : code === null ? 'ssh was killed' : `ssh exited with ${code}`;
  return code === SSH_FAILED && !hadFrames
    ? failure(destination, 'unreachable', `cannot connect: ${words}`)
    : failure(destination, 'disconnected', `the stream ended: ${words}`);
}
