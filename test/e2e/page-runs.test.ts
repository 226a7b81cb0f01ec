import { existsSync, readFileSync, rmSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { startHub } from '../support/hub.ts';
import { peer } from '../support/peers.ts';
import { configureWorkers, heardByWorkers, onPrompt, STAND_IN_PROVIDER } from '../support/workers.ts';
import { show } from './support/browser.ts';
import { laneOf, planOf, workspaceWith } from './support/page-board.ts';
import { button, cardOf, eventually, expectNoMarkup, MARKUP, press, test } from './support/page-test.ts';
import { RealClaude } from './support/real-claude.ts';

async function launch(page, title, agent) {
  await planOf(page, title).click();
  await page.getByLabel('Agent').selectOption({ label: agent });
  await button(page, 'Launch').click();
  await page.getByRole('region', { name: 'Run' }).getByText('from main').waitFor();
  await page.keyboard.press('Escape');
}

test('a plan goes from the page to real Claude Code, and back through review to a merge', async ({
  browser,
  world,
  daemon: _,
}) => {
  const claude = new RealClaude(world);
  onTestFinished(() => claude.model.close());
  const command = 'echo hello >greeting.txt && git add greeting.txt && git commit -qm "Add a greeting"';
  const task = claude.model.on('Write greeting.txt and commit it.', { tool: ['Bash', { command }] });
  await startHub(world, [], await claude.prepare());
  const repo = await workspaceWith(world, 'project', {});
  const root = repo.path;

  const page = await browser.open('Board');
  await button(page, 'New plan').click();
  await page.getByLabel('Title').fill('Greet the visitor');
  await page.getByLabel('What is to be done').fill(task);
  await button(page, 'Create plan').click();
  await launch(page, 'Greet the visitor', 'claude');
  const plan = planOf(laneOf(page, 'Lead'), 'Greet the visitor');
  await plan.getByText('needs you').waitFor({ timeout: 90_000 });
  await plan.getByText('no commits ahead').waitFor();
  const worktree = /^worktree (.*)/.exec(repo.git('worktree', 'list', '--porcelain').split('\n\n')[1])[1];

  await show(page, 'Now');
  await page.locator('.sessions').getByText('needs you').waitFor();
  await press(cardOf(page, command), 'Allow once');
  await cardOf(page, 'greeting.txt  +1 -0').waitFor();
  await show(page, 'Board');
  await plan.getByText('1 commit ahead').waitFor();
  await plan.getByText('ready for review').waitFor();

  await show(page, 'Now');
  await page.getByText('+hello').waitFor();
  await press(cardOf(page, 'Add a greeting'), 'Approve');
  await cardOf(page, 'run_sync').waitFor();
  expect(existsSync(`${root}/greeting.txt`)).toBe(false);
  await press(cardOf(page, 'run_sync'), 'Merge');
  await page.getByText('Nothing needs you').waitFor();
  await show(page, 'Board');
  await planOf(laneOf(page, 'Completed'), 'Greet the visitor').waitFor();

  expect(readFileSync(`${root}/greeting.txt`, 'utf8')).toBe('hello\n');
  expect(repo.git('log', '--format=%s', 'main')).toContain('Add a greeting');
  await eventually(() => repo.git('branch', '--format=%(refname:short)')).toBe('main');
  expect(existsSync(worktree)).toBe(false);
  await eventually(() => world.pids()).toEqual([]);
});

test('a run is stopped, continued and sent back, and a refused merge says why', async ({
  browser,
  world,
  daemon: _,
}) => {
  configureWorkers(world);
  onPrompt(world, 'Mend it', { sh: "(echo '<b>one</b>'; seq 200) >file" }, { say: MARKUP }, { hang: true });
  onPrompt(world, 'Carry on', { sh: `git add file; git commit -qm '<b>One</b>'` }, { say: MARKUP });
  onPrompt(world, 'Make it two', { sh: 'echo two >file; git commit -qam Two' });
  const { path: root } = await workspaceWith(world, 'project', { plan: `# ${MARKUP}\n\nMend it` });
  const page = await browser.open('Board');
  await launch(page, MARKUP, STAND_IN_PROVIDER);
  await planOf(page, MARKUP).getByText('working').waitFor();
  await planOf(page, MARKUP).getByText('dirty').click();
  await press(page, 'Stop');
  await press(page, 'Continue');
  await page.getByRole('link', { name: 'Go to the queue' }).click();

  await page.getByRole('button', { name: 'Last reply' }).click();
  await page.getByRole('blockquote').getByText(MARKUP).waitFor();
  const gate = cardOf(page, '<b>One</b>');
  await button(gate, 'The diff').click();
  await gate.getByText('+<b>one</b>').waitFor();
  await eventually(async () => {
    await button(gate, 'Send back').click();
    return gate.locator('input:invalid:focus').count();
  }).toBe(1);
  await page.keyboard.type('Make it two');
  await expectNoMarkup(page);
  await press(gate, 'Send back');
  await press(cardOf(page, '2 commits'), 'Approve');
  expect(heardByWorkers(world).at(-1).text).toContain('Make it two');

  world.write('project/file', 'mine\n');
  await press(page, 'Merge');
  await page
    .getByRole('status')
    .getByText(/^Couldn't merge.*file/s)
    .waitFor();
  await page.locator('.settled li .prose', { hasText: /^merge run/ }).waitFor({ state: 'attached' });
  expect(readFileSync(`${root}/file`, 'utf8')).toBe('mine\n');
  rmSync(`${root}/file`);
  await press(page, 'Merge');
  await page.getByRole('status').getByText('Done: merge').waitFor();
  expect(readFileSync(`${root}/file`, 'utf8')).toBe('two\n');
  await expectNoMarkup(page);
});

test("an agent's proposal is pressed, and a dispatched card follows its seat", async ({
  browser,
  world,
  daemon: _,
}) => {
  const hub = await startHub(world);
  const { path: workspaceRoot } = await workspaceWith(world, 'project', { plan: '# Alpha\n\nMend it' });
  const agent = await peer(world, hub, '<b>lead</b>');
  await agent.call('propose_autopilot_set', { on: true, workspaceRoot, why: MARKUP });
  const page = await browser.open();
  await cardOf(page, 'from <b>lead</b>').getByText(MARKUP).waitFor();
  await expectNoMarkup(page);
  await press(page, 'Do it');
  await show(page, 'Board');
  await button(page, 'Turn off').click();
  await eventually(async () => (await hub.call('runs_list')).autopilot).toEqual([]);

  await planOf(page, 'Alpha').click();
  await button(page, 'Dispatch').click();
  await page.getByRole('alert').getByText('has the role lead').waitFor();
  await world.run('switchboard-hub', ['seat', agent.address, '--role', 'lead']);
  await button(page, 'Dispatch').click();
  await eventually(() => agent.heard.join()).toContain('Alpha');
  const card = planOf(laneOf(page, 'Lead'), '<b>lead</b>');
  await agent.become('permission');
  await card.getByText('needs you').waitFor();
  await expectNoMarkup(page);
  agent.claude.kill();
  await card.getByText('gone').waitFor();
});
