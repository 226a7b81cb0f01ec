import { type Identity, select, selectorOf } from '../core/selector.ts';
import { printableJson } from '../core/text.ts';
import { askAt, subscribe } from '../protocol/client.ts';
import { durationOf, type Invocation, socketPathOf } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import { sessionSchema, type WireSession } from '../protocol/snapshot.ts';

const GONE = 'gone';
const STATES: readonly string[] = [...sessionSchema.entries.status.options, GONE];

/** A row also goes when its host is out of reach, which says nothing of the session. */
async function checkContact({ hostname }: Identity, socketPath: string): Promise<void> {
  const { hosts } = await askAt(socketPath)({ cmd: 'hosts' });
  if (!hosts.some((host) => host.hostname === hostname)) throw new Error(`contact with ${hostname} was lost`);
}

export async function wait(invocation: Invocation): Promise<void> {
  const [selector] = invocation.operands;
  const wanted = invocation.values.until?.split(',') ?? [''];
  if (!selector) throw new UsageError('the selector is empty');
  if (!wanted.every((state) => STATES.includes(state))) throw new UsageError(`--until takes ${STATES.join(', ')}`);
  const timeoutMs = invocation.values.timeout === undefined ? undefined : durationOf(invocation, 'timeout');
  let state = 'unknown';

  async function follow(first: string): Promise<void> {
    // The selector is read once, since an index or `active` may come to mean another session.
    let target: WireSession | undefined;
    for await (const { sessions } of subscribe(socketPathOf(invocation))) {
      target ??= select(sessions, first);
      const identity = selectorOf(target);
      const session = sessions.find((row) => selectorOf(row) === identity);
      if (!session && target.remote) await checkContact(target, socketPathOf(invocation));
      state = session?.status ?? GONE;
      if (wanted.includes(state))
        return console.log(invocation.switches.has('json') ? printableJson(session ?? null) : state);
      if (!session) throw new Error('the session has ended');
    }
  }

  const timedOut = new Promise<never>((_, reject) => {
    if (timeoutMs) setTimeout(() => reject(new Error(`timed out with the session ${state}`)), timeoutMs).unref();
  });
  await Promise.race([follow(selector), timedOut]);
}
