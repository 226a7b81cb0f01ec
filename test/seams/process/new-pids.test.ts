import { once } from 'node:events';
import { readdirSync } from 'node:fs';
import { expect } from 'vitest';
import { NewPids } from '../../../src/seams/process/new-pids.ts';
import { test } from '../../support/test.ts';

test('a new process is named once, among hundreds that have ended, and its threads never', async ({ world }) => {
  const pids = new NewPids();
  expect(pids.all()).toContain(process.pid);
  const child = world.spawn('node', ['-e', 'console.log(); process.stdin.resume()']);
  await once(child.stdout, 'data');
  await world.run('sh', ['-c', 'for i in $(seq 300); do (:); done']);
  const tasks = readdirSync(`/proc/${child.pid}/task`).map(Number);
  const ours = () => pids.next().filter((pid) => pid === process.pid || tasks.includes(pid));
  expect(tasks.length).toBeGreaterThan(1);
  expect([ours(), ours()]).toEqual([[child.pid], []]);
});
