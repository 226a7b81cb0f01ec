import { homedir } from 'node:os';
import { createInterface } from 'node:readline/promises';
import { abbreviateHome, printable } from '../../core/text.ts';

export function say(text: string, indent = ''): void {
  for (const line of text.split('\n')) console.log(indent + printable(line));
}

export function shortPath(path: string): string {
  return printable(abbreviateHome(path, homedir()));
}

async function isConfirmed(): Promise<boolean> {
  if (!process.stdin.isTTY) throw new Error('nothing was changed: there is no terminal to ask on, so pass --yes');
  const prompt = createInterface({ input: process.stdin, output: process.stdout });
  const closed = new Promise<string>((resolve) => prompt.once('close', () => resolve('')));
  const answer = await Promise.race([prompt.question('Make these changes? [y/N] ').catch(() => ''), closed]);
  prompt.close();
  return /^y(es)?$/i.test(answer.trim());
}

/** Whether to make the changes just shown. It says so if not. */
export async function shouldApply(changeCount: number, switches: ReadonlySet<string>): Promise<boolean> {
  const isWanted = changeCount > 0 && !switches.has('dry-run') && (switches.has('yes') || (await isConfirmed()));
  if (!isWanted) say(changeCount > 0 ? 'Nothing was changed.' : 'Nothing to change.');
  return isWanted;
}

export function failIfUntouched(count: number): void {
  if (count > 0) throw new Error(`${count} file${count === 1 ? ' needs' : 's need'} changing by hand`);
}
