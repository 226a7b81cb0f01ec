import { appendFileSync } from 'node:fs';
import { beforeEach, expect, vi } from 'vitest';
import { askForName } from '../../../../src/seams/agents/codex/naming-turn.ts';
import { lines } from '../../../support/codex-lines.ts';
import { test } from '../../../support/codex-stage.ts';

vi.mock('../../../../src/seams/agents/codex/naming-turn.ts', () => ({ askForName: vi.fn() }));
const ask = vi.mocked(askForName);
beforeEach(() => void ask.mockReset());

async function firstExchange(stage, { prompt = 'mend the  secret', args = [] as string[], model = 'namer' } = {}) {
  stage.configure(true, model);
  const tui = await stage.openTui({ isEmbedded: true, args });
  const id = await stage.start(tui);
  await stage.log(id, lines.meta(id));
  await stage.log(id, lines.started(), lines.prompt(prompt), lines.completed());
  async function name(thread_name) {
    appendFileSync(stage.world.path('.codex/session_index.jsonl'), `${JSON.stringify({ id, thread_name })}\n`);
    await stage.pass(1);
  }
  async function made() {
    await stage.pass(6000);
    await vi.dynamicImportSettled();
    await stage.pass(1);
    return tui.row().display_name;
  }
  return { tui, id, name, made };
}

test("Codex's own name makes a naming turn needless", async ({ stage }) => {
  const { tui, name } = await firstExchange(stage);
  await name('Native');
  await stage.pass(60_000);
  expect(tui.row().resolved_name).toBe('Native');
  expect(ask).not.toHaveBeenCalled();
});

test.for(['mend the secret', 'mend the sec…'])(
  'the title "%s" is the prompt, and is not published',
  async (title, { stage }) => {
    ask.mockResolvedValue('made-name');
    const { tui, name, made } = await firstExchange(stage);
    await name(title);
    expect(JSON.stringify(tui.row())).not.toContain('mend');
    expect(await made()).toMatchObject({ value: 'made-name', origin: 'generated' });
    await name('mend');
    expect(tui.row()).toMatchObject({ resolved_name: 'mend', display_name: undefined });
  },
);

test('two failures give a name with nothing of the prompt, of which 1,000 characters were sent', async ({ stage }) => {
  const { id, made } = await firstExchange(stage, { prompt: '🙂'.repeat(3000) });
  expect(await made()).toMatchObject({ value: `project-${id.slice(-4)}`, origin: 'fallback' });
  const request = { model: 'namer', prompt: '🙂'.repeat(1000), reply: 'Done.' };
  expect(ask.mock.calls.map((call) => call[1])).toEqual([request, request]);
});

test('a conversation with another provider is not sent to the default one', async ({ stage }) => {
  const { made } = await firstExchange(stage, { args: ['--oss'] });
  expect((await made()).origin).toBe('fallback');
  expect(ask).not.toHaveBeenCalled();
});

test.for(['/rename', '/clear'])('%s during the naming turn wins', async (command, { stage }) => {
  let finish = (_name: string) => {};
  ask.mockReturnValue(
    new Promise((resolve) => {
      finish = resolve;
    }),
  );
  const { tui, name } = await firstExchange(stage);
  await stage.pass(6000);
  await vi.dynamicImportSettled();
  expect(ask).toHaveBeenCalledOnce();
  await (command === '/rename' ? name('mine') : stage.start(tui));
  finish('too-late');
  await stage.pass(1);
  expect(tui.row().resolved_name).toBe(command === '/rename' ? 'mine' : undefined);
});

test('with no model, no name is made', async ({ stage }) => {
  const { tui } = await firstExchange(stage, { model: '' });
  await stage.pass(60_000);
  expect(tui.row().resolved_name).toBeUndefined();
});
