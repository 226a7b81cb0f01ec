import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { expect } from 'vitest';
import { commits, runTest } from '../support/runs.ts';

function signWithNewKey(world, repo, passphrase) {
  const key = world.path('key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', passphrase, '-f', key], { env: world.env });
  const signers = world.write('signers', `test@example.com ${readFileSync(`${key}.pub`, 'utf8')}`);
  repo.git('config', 'gpg.format', 'ssh');
  repo.git('config', 'gpg.ssh.allowedSignersFile', signers);
  repo.git('config', 'user.signingKey', key);
  repo.git('config', 'commit.gpgSign', 'true');
}

runTest('a merge is signed where commits are', async ({ world, shop }) => {
  signWithNewKey(world, shop.repo, '');
  shop.repo.git('config', 'merge.verifySignatures', 'true');
  await shop.approved('Signed', commits('a'));
  await shop.press('run_sync');
  expect(shop.repo.git('log', '--merges', '--format=%G? %GS')).toBe('G test@example.com');
});

runTest('a key that needs its passphrase merges nothing, and the advice works', async ({ world, shop }) => {
  const run = await shop.approved('Locked', commits('a'));
  signWithNewKey(world, shop.repo, 'a passphrase');
  await expect(shop.press('run_sync')).rejects.toThrow(/passphrase.*Nothing was merged.*git merge/);
  expect(shop.repo.git('ls-tree', '--name-only', 'main')).toBe('README.md');
  shop.repo.git('merge', run.approvedCommit);
  await shop.run(run.id, 'merged');
});
