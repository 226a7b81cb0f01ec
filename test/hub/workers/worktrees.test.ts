import { execFileSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { expect } from 'vitest';
import { live as test } from '../../support/test.ts';
import { until } from '../../support/wait.ts';
import { scripted } from '../../support/workers.ts';
import { hubWith, task } from './rig.ts';

const GIT = 'git -c user.name=Test -c user.email=test@example.com';

async function stage(world) {
  const hub = await hubWith(world);
  const init = 'git init -q && git config status.showUntrackedFiles no && echo out >.gitignore && git add .';
  execFileSync('sh', ['-c', `${init} && ${GIT} commit -qm first`], { cwd: world.folder('project'), env: world.env });
  return {
    hub,
    work: (sh: string) => hub.call('agent_ask', { ...task(world, { sh }), worktree: true }),
    stop: ({ worker }) => hub.call('agent_stop', { to: worker }),
  };
}

test('a worktree is kept if the worker left anything in it, whatever git hides, and removed if not', async ({
  world,
}) => {
  const { hub, work, stop } = await stage(world);
  const all = [await work(`${GIT} commit -qm second --allow-empty`), await work('touch out'), await work('pwd')];
  expect(all[2]).toMatchObject({
    text: `${all[2].worktree}\n`,
    branch: expect.stringMatching(/^switchboard\/stand-in/),
  });
  for (const result of all) await stop(result);
  await until(() => !existsSync(all[2].worktree));
  expect(all.map(({ worktree }) => existsSync(worktree))).toEqual([true, true, false]);
  const { tickets } = await hub.call('agent_tickets');
  expect(tickets.map(({ branch }) => branch)).toEqual([undefined, all[1].branch, all[0].branch]);
});

test('a result that comes as a message says where the work is', async ({ world }) => {
  const { hub } = await stage(world);
  const { branch, worktree } = await hub.call('agent_ask_async', { ...task(world), worktree: true });
  const { messages } = await hub.call('agent_inbox', { timeoutMs: 30_000 });
  expect(messages[0].text).toContain(`Branch ${branch}, in ${worktree}.`);
});

test('a worktree stays while another worker is in it', async ({ world }) => {
  const { hub, work, stop } = await stage(world);
  const [shared, lone] = [await work('true'), await work('true')];
  const guest = await hub.call('agent_ask', { ...task(world), cwd: shared.worktree });
  await stop(shared);
  await stop(lone);
  await until(() => !existsSync(lone.worktree));
  expect((await hub.call('agent_ask', { to: guest.worker, prompt: scripted({ sh: 'ls .git' }) })).text).toBe('.git\n');
  await stop(guest);
  await until(() => !existsSync(shared.worktree));
});
