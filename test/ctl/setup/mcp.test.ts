import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { parse } from 'smol-toml';
import { expect } from 'vitest';
import { addServer, removeServer } from '../../../src/ctl/setup/server-entry.ts';
import { claude } from '../../../src/seams/agents/claude/index.ts';
import { codex } from '../../../src/seams/agents/codex/index.ts';
import { test } from '../../support/test.ts';
import { ROOT } from '../../support/tools.ts';

const FILES = {
  '.claude.json': '{\n  "numStartups": 3,\n  "mcpServers": {}\n}',
  '.codex/config.toml': '\ufeff# Mine\r\nmodel = "gpt"\r\n\r\n[mcp_servers.docs]\r\ncommand = "docs" # Fast\r\n',
  '.config/opencode/opencode.jsonc': '{\n\t// Mine\n\t"mcp": {\n\t\t"docs": {"type": "remote"},\n\t},\n}\n',
  '.gemini/settings.json': '',
  '.pi/agent/mcp.json': undefined,
};
const PROGRAM = { word: 'switchboard-hub', works: (word) => word === 'switchboard-hub' };

const read = (world, file) => (existsSync(world.path(file)) ? readFileSync(world.path(file), 'utf8') : undefined);
const readAll = (world) => Object.fromEntries(Object.keys(FILES).map((file) => [file, read(world, file)]));

/** With a PATH that holds only what the test installed. */
function ctl(world, ...args) {
  world.link('.local/bin/node', process.execPath);
  return world.run('switchboard-ctl', args, { env: { PATH: world.bin } });
}

async function hubFindings(world) {
  return JSON.parse((await ctl(world, 'doctor', '--json')).stdout).filter(({ subject }) => subject === 'Hub');
}

test('each agent gets the hub once, doctor sees it, and removal restores every file', async ({ world }) => {
  for (const [file, text] of Object.entries(FILES)) text === undefined ? world.path(file) : world.write(file, text);
  world.folder('.pi/agent/extensions');
  world.folder('.config/opencode/plugins');
  expect(await hubFindings(world)).toMatchObject([
    { state: 'ok' },
    { state: 'note', fix: 'switchboard-ctl setup --mcp' },
  ]);

  expect(await ctl(world, 'setup', '--mcp', '--yes')).toMatchObject({ code: 0, stderr: '' });
  const installed = readAll(world);
  for (const text of Object.values(installed)) expect(text.match(/"switchboard-hub"/g)).toHaveLength(1);
  expect(read(world, '.claude/settings.json')).toBeUndefined();
  expect((await ctl(world, 'setup', '--mcp', '--yes')).stdout).toContain('Nothing to change');
  expect(await hubFindings(world)).toMatchObject([
    { state: 'ok' },
    { state: 'ok', message: expect.stringContaining('Codex') },
  ]);

  await ctl(world, 'setup', '--yes');
  await ctl(world, 'setup', '--remove', '--yes');
  expect(readAll(world)).toEqual(installed);
  expect((await ctl(world, 'setup', '--mcp', '--remove', '--yes')).code).toBe(0);
  expect(readAll(world)).toEqual(FILES);
});

test("a program that has moved is mended, and the user's own settings stay", async ({ world }) => {
  const switchboard = { command: '/gone/switchboard-hub.js', args: ['mcp'], timeout: 5 };
  world.write('.claude.json', JSON.stringify({ mcpServers: { switchboard } }));
  expect(await hubFindings(world)).toMatchObject([{}, { state: 'fault' }]);
  world.link('.local/bin/switchboard-hub', '/bin/true');
  await ctl(world, 'setup', '--mcp', '--yes');
  const command = join(ROOT, 'dist/switchboard-hub.js');
  expect(JSON.parse(read(world, '.claude.json')).mcpServers).toEqual({ switchboard: { ...switchboard, command } });
});

test.for([
  ['[mcp_servers.switchboard]\ncommand = "other"\n', 'another server named switchboard'],
  ['mcp_servers = { docs = { command = "docs" } }\n', 'not written as [mcp_servers.NAME] tables'],
  ['model = "gpt"\nmodel = \n', 'not valid TOML (on line 2)'],
])('the config %j is left alone, with the lines to add by hand', async ([text, why], { world }) => {
  world.write('.codex/config.toml', text);
  const { code, stdout } = await ctl(world, 'setup', '--mcp', '--yes');
  expect([code, read(world, '.codex/config.toml')]).toEqual([1, text]);
  expect(stdout).toContain(why);
  expect(stdout).toContain('[mcp_servers.switchboard]\n  command = "switchboard-hub"');
});

test('what Claude Code writes while setup waits for a yes is kept', async ({ world }) => {
  world.write('.claude.json', '{"numStartups": 1}');
  const terminal = world.terminal();
  await terminal.enter('switchboard-ctl setup --mcp', /\[y\/N\]/);
  world.write('.claude.json', '{"numStartups": 2}');
  await terminal.enter('y', /Claude Code: done/);
  expect(JSON.parse(read(world, '.claude.json'))).toMatchObject({ numStartups: 2, mcpServers: { switchboard: {} } });
});

test("removal takes Codex's own tables for the hub with it, and leaves the next one's comment", () => {
  const { text } = addServer('model = "gpt"\n', codex.mcp, PROGRAM);
  const rest = '\n# Work\n[mcp_servers.switchboard2]\ncommand = "x"\n';
  const grown = `${text}${rest}\n[mcp_servers.switchboard.tools.agent_ask]\napproval_mode = "approve"\n`;
  expect(removeServer(grown, codex.mcp, []).text).toBe(`model = "gpt"\n${rest}`);
});

test('any TOML comes back byte for byte, whatever the path', () => {
  const lines = ['', '# note', 'a = 1', '[b]', '  c = [\n  1,\n]', '[mcp_servers.x]', 'd = """\n[e]\n"""', '[[f]]'];
  const text = fc
    .tuple(fc.shuffledSubarray(lines), fc.constantFrom('\n', '\r\n'), fc.nat(3))
    .map(([lines, newline, ends]) => (lines.join('\n') + '\n'.repeat(ends)).replaceAll('\n', newline))
    .filter((text) => text.trim() !== '');
  fc.assert(
    fc.property(text, fc.string({ unit: 'grapheme' }), (before, folder) => {
      const word = `/${folder}/switchboard-hub.js`;
      const added = addServer(before, codex.mcp, { ...PROGRAM, word }).text;
      expect(parse(added).mcp_servers.switchboard.command).toBe(word);
      expect(removeServer(added, codex.mcp, []).text).toBe(before);
    }),
  );
});

test('any JSON comes back byte for byte', () => {
  const table = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1, maxKeys: 3 });
  fc.assert(
    fc.property(table, fc.option(table, { nil: undefined }), fc.nat(4), (rest, mcpServers, indent) => {
      const before = JSON.stringify({ mcpServers, ...rest }, null, indent);
      const added = addServer(before, claude.mcp, PROGRAM).text;
      expect(JSON.parse(added).mcpServers.switchboard.args).toEqual(['mcp']);
      expect(removeServer(added, claude.mcp, []).text).toBe(before);
    }),
  );
});
