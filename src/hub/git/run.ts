/** Runs git on a folder, untouched by the environment that the hub happened to be started in. */
import { execFile } from 'node:child_process';
import { HubError } from '../errors.ts';

export interface GitOutcome {
  readonly code: number;
  readonly stdout: string;
  readonly stderr: string;
}

const TIMEOUT_MS = 300_000;
const MAX_OUTPUT_BYTES = 64 * 1024 * 1024;
/** Git sets these for its hooks, and they would turn every command on that one repository. */
const LOCATION = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|NAMESPACE|PREFIX)$/;

const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATION.test(name))),
  LC_ALL: 'C',
  GIT_TERMINAL_PROMPT: '0',
  GIT_EDITOR: 'true',
  // A look at a tree must not take the index's lock from an agent that is committing.
  GIT_OPTIONAL_LOCKS: '0',
};

/** For a command whose exit code is an answer. Rejects only if git could not run to its end. */
export function tryGit(folder: string, ...args: string[]): Promise<GitOutcome> {
  return new Promise((resolve, reject) => {
    const options = { env, timeout: TIMEOUT_MS, maxBuffer: MAX_OUTPUT_BYTES };
    execFile('git', ['-C', folder, ...args], options, (error, stdout, stderr) => {
      const code = error ? error.code : 0;
      if (typeof code === 'number') resolve({ code, stdout, stderr });
      else if (code === 'ENOENT') reject(new HubError('UNSUPPORTED', "git is not on the hub's PATH"));
      else reject(new HubError('FAILED', `git ${args[0]} did not finish in ${folder}: ${error?.signal ?? code}`));
    }).stdin?.end();
  });
}

/** The output, without its last line end. Rejects with git's own words. */
export async function git(folder: string, ...args: string[]): Promise<string> {
  const { code, stdout, stderr } = await tryGit(folder, ...args);
  if (code !== 0) throw new HubError('CONFLICT', `git ${args[0]}: ${(stderr || stdout).trim().slice(0, 2000)}`);
  return stdout.replace(/\n$/, '');
}

/** For a question that git answers with a failure where there is no such thing. */
export async function gitOrNothing(folder: string, ...args: string[]): Promise<string | undefined> {
  const { code, stdout } = await tryGit(folder, ...args);
  return code === 0 ? stdout.replace(/\n$/, '') : undefined;
}
