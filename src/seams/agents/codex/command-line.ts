/** Codex's command line and folders, as of 0.177.4. */
import { join, resolve } from 'node:path';
import type { Environment } from '../../process/proc.ts';
import type { Role } from '../agent.ts';
import { type FlagSyntax, splitArguments, words } from '../arguments.ts';

const SYNTAX: FlagSyntax = {
  required: words(`-c --config --enable --disable --remote --remote-auth-token-env --env -m --model --local-provider
    -p --profile -s --sandbox -C --cd --add-dir -a --ask-for-approval`),
  variadic: words('-i --image'),
};

/** The last line holds those that `--help` hides or that older versions had. */
const HELPER_COMMANDS = words(`exec e review login logout mcp plugin app-server remote-control completion update doctor
  sandbox debug queue archive delete migrate-rollouts migrate-nfs-db unarchive exec-server features help
  a apply cloud cloud-tasks execpolicy mcp-server proto responses-api-proxy stdio-to-uds`);

/** Codex also runs its own executable as its sandbox and its patch tool. */
const HELPER_FLAG = /^(-h|--help|-V|--version|--sandbox-policy.*|--codex-run-as-.*)$/;
const PROVIDER_FLAGS = words('--oss --local-provider --remote --cloud --profile');

export function roleOf(args: readonly string[]): Role {
  const { flags, operands } = splitArguments(args, SYNTAX);
  const [command = ''] = operands;
  const isHelper = HELPER_COMMANDS.has(command) || command.startsWith('*** Begin Patch');
  return isHelper || flags.some((flag) => HELPER_FLAG.test(flag)) ? 'helper' : 'interactive';
}

function flagValue(args: readonly string[], short: string, long: string): string | undefined {
  const index = args.findIndex((word) => word === short || word === long);
  if (index >= 0) return args[index + 1];
  return args.map((word) => new RegExp(`^(?:${short}=?|${long}=)(.+)`).exec(word)?.[1]).find(Boolean);
}

/** The server behind the TUIs, as opposed to an editor's or a script's private one. */
export function isSharedServer(args: readonly string[]): boolean {
  const { flags, operands } = splitArguments(args, SYNTAX);
  return operands[0] === 'app-server' && (flags.includes('--managed-daemon') || args.includes('unix://'));
}

export function resumedThread(args: readonly string[]): string | undefined {
  const [command, thread] = splitArguments(args, SYNTAX).operands;
  return command === 'resume' ? thread : undefined;
}

export function workingFolder(args: readonly string[], cwd: string): string {
  return resolve(cwd, flagValue(args, '-C', '--cd') ?? '.');
}

/** Whether its prompts may go somewhere other than where a plain `codex` sends them. */
export function choosesProvider(args: readonly string[]): boolean {
  return (
    splitArguments(args, SYNTAX).flags.some((flag) => PROVIDER_FLAGS.has(flag) || flag.startsWith('-p')) ||
    args.some((word) => /(provider|base_url|profile)\S*\s*=/.test(word))
  );
}

export function codexHome({ CODEX_HOME, HOME = '/' }: Environment, cwd: string): string {
  return resolve(cwd, CODEX_HOME || join(HOME, '.codex'));
}
