/** Keeps the daemon told of every worker, and takes the person's answers from it. Connected only while there is one. */
import type { Socket } from 'node:net';
import { connect } from '../../protocol/client.ts';
import { messageOf } from '../../protocol/errors.ts';
import { LineSplitter } from '../../protocol/lines.ts';
import { log } from '../../protocol/log.ts';
import { MAX_REQUEST_BYTES, type Question } from '../../protocol/requests.ts';
import type { WorkerAnswer, WorkerReport } from '../../protocol/workers.ts';
import type { DaemonLink } from '../daemon-link.ts';
import type { OpenRequest } from './live-worker.ts';
import type { Member, Pool } from './pool.ts';

/** Together they fit in one request. Any further ones show as these are answered. */
const MAX_SHOWN = 7;
const MAX_SHOWN_BYTES = MAX_REQUEST_BYTES / (MAX_SHOWN + 1);

/** Nobody is asked to allow what they cannot read whole. */
function wireRequest([id, { answer: _, ...request }]: [string, OpenRequest]): WorkerReport['requests'][number] {
  const { kind, since } = request;
  const shown =
    Buffer.byteLength(JSON.stringify(request)) > MAX_SHOWN_BYTES
      ? { kind, since, text: 'This request is too long to show, so it can only be denied.', answers: ['deny'] }
      : request;
  return { id, ...shown } as WorkerReport['requests'][number];
}

function reportOf({ worker, parent, startedAt }: Member): WorkerReport | undefined {
  const { provider, name, cwd, status } = worker.view;
  const { pid, isBusy, trouble, readings: usage } = worker;
  if (status === 'gone' || !pid) return undefined;
  return {
    ...{ pid, provider, name, cwd, startedAt, isBusy, trouble, usage },
    parentWorker: parent.kind === 'worker' ? parent.address : undefined,
    parentPid: parent.kind === 'session' ? parent.pid : undefined,
    requests: [...worker.requests].slice(0, MAX_SHOWN).map(wireRequest),
  };
}

export function reportToDaemon(pool: Pool, daemon: DaemonLink): void {
  let socket: Socket | undefined;
  let isConnecting = false;

  function send(member: Member): void {
    const question: Question<'worker'> = { cmd: 'worker', address: member.worker.address, report: reportOf(member) };
    socket?.write(`${JSON.stringify(question)}\n`);
  }

  async function receive(line: string | null): Promise<void> {
    const { worker, request, answer, error }: Partial<WorkerAnswer> & { error?: string } = JSON.parse(line ?? '{}');
    if (error) throw new Error(`the daemon did not take a report: ${error}`);
    if (worker && request && answer) await pool.find(worker).answer(request, answer);
  }

  async function join(): Promise<void> {
    if (socket || isConnecting || pool.members.size === 0 || !daemon.snapshot) return;
    isConnecting = true;
    const joined = await connect(daemon.socketPath).catch(() => undefined);
    isConnecting = false;
    socket = joined;
    const splitter = new LineSplitter(MAX_REQUEST_BYTES);
    joined?.on('data', (chunk) => {
      for (const line of splitter.push(chunk)) receive(line).catch((error) => log(`workers: ${messageOf(error)}`));
    });
    joined?.on('error', () => {});
    joined?.on('close', () => {
      if (socket === joined) socket = undefined;
    });
    for (const member of pool.members.values()) send(member);
  }

  // A new daemon sends a snapshot at once.
  daemon.changed.on(join);
  pool.touched.on((member) => {
    send(member);
    if (pool.members.size > 0) return join();
    socket?.end();
    socket = undefined;
  });
}
