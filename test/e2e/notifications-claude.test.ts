import { existsSync, readFileSync } from 'node:fs';
import { expect, onTestFinished } from 'vitest';
import { configure } from '../support/notifications.ts';
import { test } from '../support/test.ts';
import { sleep, until } from '../support/wait.ts';
import { gate } from './support/anthropic-mock.ts';
import { NotificationDesk } from './support/notification-desk.ts';
import { RealClaude, SCREEN } from './support/real-claude.ts';

/** Claude Code ignores keys for a moment after it draws a dialog. */
const DIALOG_SETTLE_MS = 800;

/** The real Claude Code with the hooks that `setup` installs, and real dunst. */
async function stage(world, notifications, options = {}) {
  const desk = await NotificationDesk.open(world);
  await desk.startDunst();
  configure(world, notifications);
  const claude = new RealClaude(world);
  onTestFinished(() => claude.model.close());
  await world.startDaemon();
  world.folder('.claude');
  expect((await world.ctl('setup', '--yes')).code).toBe(0);
  const installed = JSON.parse(readFileSync(world.path('.claude/settings.json'), 'utf8'));
  const started = await claude.start({ ...options, settings: { ...installed, ...options.settings } });
  return { desk, model: claude.model, ...started };
}

test("dunst's buttons allow and deny, and an answer in the terminal withdraws the notification", async ({ world }) => {
  const { desk, model, pane, pid } = await stage(world, { on: ['permission'] });
  const isMade = (file) => existsSync(world.path(`project/${file}`));
  async function askToMake(file) {
    await world.row(pid, { status: 'idle' }, 30_000);
    await pane.say(model.on(`make ${file}`, { tool: ['Bash', { command: `touch ${file}`, description: 'Make it' }] }));
    await desk.shows(new RegExp(`needs approval\nBash: touch ${file} ↵ description: Make it\nclaude in ~/project`));
  }

  await askToMake('allowed');
  await desk.menu('Allow');
  await until(() => isMade('allowed'), undefined, 30_000);
  await desk.hasOpen(0);

  await askToMake('denied');
  await desk.menu('Deny');
  await pane.shows(/All done[\s\S]*All done/);
  await desk.hasOpen(0);

  await askToMake('typed');
  await pane.shows(SCREEN.permission);
  await sleep(DIALOG_SETTLE_MS);
  await desk.hasOpen(1);
  await pane.press('Enter');
  await desk.hasOpen(0);
  await until(() => isMade('typed'), undefined, 30_000);
  expect(isMade('denied')).toBe(false);
  await desk.hasHad(3);
});

test('F5: with permissions skipped, a question is one notification, and the end of its turn another', async ({
  world,
}) => {
  const { desk, model, pane } = await stage(
    world,
    { long_turn: '1s' },
    {
      command: 'claude --dangerously-skip-permissions',
      env: { IS_SANDBOX: '1' },
      settings: { skipDangerousModePermissionPrompt: true },
    },
  );
  const options = ['Red', 'Blue'].map((label) => ({ label, description: label }));
  const questions = [{ question: 'Which colour?', header: 'Colour', multiSelect: false, options }];
  await pane.say(model.on('ask me', { tool: ['AskUserQuestion', { questions }] }));
  await desk.shows(/has a question\nWhich colour\?/);
  expect(await desk.buttons()).not.toContain('Allow');
  await pane.shows(SCREEN.question);
  await sleep(DIALOG_SETTLE_MS);
  await pane.press('Enter');
  await desk.shows(/has finished\nWorked for \d+s/);
  await desk.hasHad(2);

  await pane.say(model.on('carry on', { after: gate()[0] }));
  await desk.hasOpen(0);
});
