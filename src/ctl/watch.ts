import { once } from 'node:events';
import { printableJson } from '../core/text.ts';
import { subscribe } from '../protocol/client.ts';
import { type Invocation, socketPathOf } from '../protocol/command-line.ts';

export async function watch(invocation: Invocation): Promise<void> {
  for await (const snapshot of subscribe(socketPathOf(invocation))) {
    if (!process.stdout.write(`${printableJson(snapshot)}\n`)) await once(process.stdout, 'drain');
  }
}
