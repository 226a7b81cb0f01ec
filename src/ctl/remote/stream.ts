/** What another host's daemon runs over SSH. It reads no input, so nothing can be asked of this host through it. */
import { once } from 'node:events';
import { constants, existsSync, fstatSync, openSync } from 'node:fs';
import { printableJson } from '../../core/text.ts';
import { askAt, replies } from '../../protocol/client.ts';
import { type Invocation, socketPathOf } from '../../protocol/command-line.ts';
import { currentUid } from '../../protocol/paths.ts';
import { attempt } from '../../seams/process/files.ts';
import { whenReadable } from '../../seams/process/native.ts';

/** An SSH server that bypasses PAM sets no XDG_RUNTIME_DIR, where the daemon's service has one. */
function daemonSocket(invocation: Invocation): string {
  const ofService = `/run/user/${currentUid()}/switchboard.sock`;
  const usual = socketPathOf(invocation);
  const isUnsaid = !invocation.values.socket && !process.env.XDG_RUNTIME_DIR;
  return isUnsaid && !existsSync(usual) && existsSync(ofService) ? ofService : usual;
}

/** A write would tell too, but on an idle host the next may be days away. A pipe's writing end only ever polls as failed. */
function exitWithReader(): void {
  if (!fstatSync(1).isFIFO()) return;
  attempt(() =>
    whenReadable(openSync('/proc/self/fd/1', constants.O_WRONLY | constants.O_NONBLOCK), () => process.exit(0)),
  );
}

export async function remoteStream(invocation: Invocation): Promise<void> {
  const socketPath = daemonSocket(invocation);
  await askAt(socketPath)({ cmd: 'announce-bindings' });
  exitWithReader();
  for await (const frame of replies(socketPath, { cmd: 'subscribe-frames' })) {
    const line = printableJson({ ...(frame as object), sent_at: new Date() });
    if (!process.stdout.write(`${line}\n`)) await once(process.stdout, 'drain');
  }
}
