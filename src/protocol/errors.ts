export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function codeOf(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** The command line is wrong: exit 2. */
export class UsageError extends Error {}

const FREE_SPACE = 'free some space on that disk';
const DISK_FIXES: Readonly<Record<string, string>> = {
  ENOSPC: FREE_SPACE,
  EDQUOT: FREE_SPACE,
  EROFS: 'remount that disk read-write',
  EACCES: 'give this user the right to write to that folder',
};

export function isDiskFull(error: unknown): boolean {
  return diskFix(error) === FREE_SPACE;
}

/** Nothing unless a write failed because of the state of the disk. */
export function diskFix(error: unknown): string | undefined {
  return DISK_FIXES[codeOf(error) ?? ''];
}
