/** Whether a process runs a given program, as opposed to mentioning it. */
import type { ProcessImage } from '../process/proc.ts';

export interface ProgramSignature {
  /** What people type to start it. */
  readonly commands: readonly string[];
  /** Its executables or scripts that are not named after a command. */
  readonly paths?: RegExp;
}

/**
 * - `certain`: the executable is the program, started under its own name.
 * - `likely`: only a name says so, as it would for a shim or launcher.
 * - `unproven`: the program's executable, acting as some other tool.
 */
export type Certainty = 'certain' | 'likely' | 'unproven';

export interface ProgramMatch {
  readonly certainty: Certainty;
  readonly args: readonly string[];
}

const INTERPRETER = /^(node(js)?|bun|python[\d.]*|ld-(linux|musl)[\w.-]*)$/;
const INTERPRETER_VALUE_FLAGS = new Set([
  '-r',
  '--require',
  '--import',
  '--loader',
  '--library-path',
  '--preload',
  '--argv0',
]);
const INLINE_CODE_FLAGS = new Set(['-e', '--eval', '-p', '--print', '-c', '-m']);
const MAX_COMM_LENGTH = 15;

function fileName(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** Nix renames the real executable of a wrapped program: `.claude-wrapped_`, `.claude-unwrapped`, `codex-raw`. */
function commandName(path: string): string {
  return fileName(path).replace(/^\.+|(-(un)?wrapped_*)+$|-raw$|\.exe$/g, '');
}

export function isInterpreter(exe: string): boolean {
  return INTERPRETER.test(commandName(exe));
}

function scriptIndex(args: readonly string[]): number {
  for (let index = 0; index < args.length; index++) {
    const word = args[index] ?? '';
    if (INLINE_CODE_FLAGS.has(word)) break;
    if (INTERPRETER_VALUE_FLAGS.has(word)) index++;
    else if (!word.startsWith('-')) return index;
  }
  return -1;
}

export function matchProgram({ comm, exe, argv }: ProcessImage, signature: ProgramSignature): ProgramMatch | undefined {
  const isProgram = (path: string) => signature.commands.includes(commandName(path)) || !!signature.paths?.test(path);
  const [argv0 = '', ...rest] = argv;
  // A process may retitle itself with several words, like "claude bg-spare".
  const [title = '', ...titleWords] = /^[^/ ]+ /.test(argv0) ? argv0.split(' ') : [argv0];
  const args = [...titleWords, ...rest];

  if (isProgram(exe)) {
    if (isProgram(title) || fileName(title) === fileName(exe)) return { certainty: 'certain', args };
    // The kernel takes comm from the path that was run, so the two agree for a symlink and differ for `exec -a`.
    return { certainty: fileName(title).slice(0, MAX_COMM_LENGTH) === comm ? 'likely' : 'unproven', args };
  }
  if (isProgram(title)) return { certainty: 'likely', args };
  const script = isInterpreter(exe) ? scriptIndex(args) : -1;
  // The kernel and launchers give a script's path. A bare word is more likely some flag's value.
  return args[script]?.includes('/') && isProgram(args[script])
    ? { certainty: 'likely', args: args.slice(script + 1) }
    : undefined;
}
