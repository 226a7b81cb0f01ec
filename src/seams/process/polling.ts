/** What stands in for inotify while it is refused. One timer serves every path. */
import { codeOf, messageOf } from '../../protocol/errors.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import type { Stop } from './native.ts';

const SUBJECT = 'file watching';
const POLL_MS = 500;
const POLLS_PER_RETRY = 4;

const WATCHES = {
  cause: "this user's inotify watches are used up",
  fix: 'sudo sysctl fs.inotify.max_user_watches=524288',
};
const INSTANCES = {
  cause: "this user's inotify instances are used up",
  fix: 'sudo sysctl fs.inotify.max_user_instances=1024',
};
export const INOTIFY_LIMITS: Readonly<Record<string, typeof WATCHES>> = { ENOSPC: WATCHES, EMFILE: INSTANCES };

export interface Poll {
  look?(): void;
  /** Asks for a watch again. It stops this poll, and starts another if it is refused again. */
  retry(): void;
}

/** In the order they are next retried. */
const polls = new Set<Poll>();
const overLimit = new Set<Poll>();
let timer: NodeJS.Timeout | undefined;
let ticks = 0;

function tick(): void {
  for (const poll of [...polls]) if (polls.has(poll)) poll.look?.();
  if (++ticks % POLLS_PER_RETRY > 0) return;
  for (const poll of [...polls]) {
    const [wasOverLimit, waiting] = [overLimit.has(poll), overLimit.size];
    if (polls.has(poll)) poll.retry();
    // The rest would be refused too.
    if (wasOverLimit && overLimit.size >= waiting) break;
  }
  if (overLimit.size === 0) clearFault(SUBJECT);
  if (polls.size > 0) return;
  clearInterval(timer);
  timer = undefined;
}

export function pollInstead(path: string, refusal: unknown, poll: Poll): Stop {
  const limit = INOTIFY_LIMITS[codeOf(refusal) ?? ''];
  if (limit) {
    overLimit.add(poll);
    logFault(SUBJECT, `${limit.cause}, so files are polled and changes show up to a second late`, limit.fix);
  } else {
    logFault(path, `${messageOf(refusal)}; polling instead`);
  }
  polls.add(poll);
  timer ??= setInterval(tick, POLL_MS);
  return () => {
    polls.delete(poll);
    overLimit.delete(poll);
  };
}
