import { spawnSync } from 'node:child_process';
import { expect } from 'vitest';
import { keeperArguments } from '../../../src/seams/process/keeper.ts';
import { test } from '../../support/test.ts';

/** As if every other process were root's. */
const REFUSAL = `const { kill } = process;
process.kill = (pid, signal) => {
  if (pid !== process.pid) throw Object.assign(new Error('kill EPERM'), { code: 'EPERM' });
  return kill(pid, signal);
};`;

test('the keeper does not wait for ever for a process that it may not signal', ({ world }) => {
  const args = [
    '--require',
    world.write('refusal.cjs', REFUSAL),
    ...keeperArguments('keep', ['/bin/sh', '-c', 'sleep 600 &']),
  ];
  const { signal, error } = spawnSync(process.execPath, args, {
    env: world.env,
    stdio: 'ignore',
    timeout: 30_000,
    killSignal: 'SIGKILL',
  });
  expect([signal, error]).toEqual(['SIGKILL', undefined]);
});
