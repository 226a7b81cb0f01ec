import { expect } from 'vitest';
import { tableAgents } from '../../src/seams/agents/agent-table.ts';
import { matchAgent } from '../../src/seams/agents/match-agent.ts';
import { AGENTS } from '../../src/seams/agents/registry.ts';
import { NO_BACKSTOP, test } from '../support/test.ts';

const agents = [...AGENTS, ...tableAgents(new Map())];
const CURSOR = '/h/.local/share/cursor-agent/versions/2026.10.01-e373342';

test.for([
  ['/usr/bin/node', 'node /n/.bin/copilot', 'copilot interactive'],
  ['/n/@github/copilot-linux-x64/copilot', 'copilot -i help', 'copilot interactive'],
  ['/n/@github/copilot-linux-x64/copilot', 'copilot --prompt=hello', 'copilot headless'],
  ['/n/@github/copilot-linux-x64/copilot', 'copilot --binary-version', 'copilot helper'],
  ['/usr/local/bin/copilot', 'copilot svc logs', 'copilot helper'],
  ['/usr/bin/node', 'node /n/.bin/copilot-language-server --stdio', undefined],
  [`${CURSOR}/node`, `/h/.local/bin/agent --use-system-ca ${CURSOR}/index.js`, 'cursor interactive'],
  [`${CURSOR}/node`, `${CURSOR}/node ${CURSOR}/index.js worker-server`, 'cursor helper'],
  ['/usr/bin/agent', 'agent', undefined],
  ['/usr/bin/python3.12', '/v/bin/python /h/.local/bin/aider app.py', 'aider interactive'],
  ['/usr/bin/python3.12', '/v/bin/python /h/.local/bin/aider --yes -m fix', 'aider headless'],
  ['/usr/bin/vim', 'vim aider', undefined],
  ['/n/@ampcode/cli/bin/amp', 'amp', 'amp interactive'],
  ['/h/.amp/bin/amp', 'amp -x hello', 'amp headless'],
  ['/h/.cargo/bin/amp', 'amp notes.txt', undefined],
  ['/h/swamp/bin/amp', 'amp', undefined],
  ['/n/droid/bin/droid', 'droid exec hello', 'droid headless'],
  ['/usr/bin/node', 'node /n/.bin/qwen', 'qwen interactive'],
  ['/usr/bin/node', 'pi', 'pi interactive'],
  ['/n/opencode-ai/bin/opencode.exe', 'opencode', 'opencode interactive'],
])('%s running "%s" is %s', ([exe, line, expected]) => {
  const match = matchAgent({ comm: '', exe, argv: line.split(' ') }, agents);
  expect(match && `${match.agent.name} ${match.agent.roleOf(match.args, {})}`).toBe(expected);
});

test('config.json adds, replaces and turns off entries, and a bad one costs only itself', async ({ world }) => {
  const config = {
    agents: {
      broken: { commands: 'broken' },
      mine: { commands: ['my-agent'], headless: ['run'], ignore: ['serve'], ignore_env: ['MY_CHILD'] },
      copilot: { paths: ['c++ (*)/tool'] },
      droid: false,
    },
  };
  world.write('.config/switchboard/config.json', JSON.stringify(config));
  for (const name of ['my-agent', 'broken', 'droid', 'copilot', 'aider']) world.installStandIn(`.local/bin/${name}`);
  const tool = `'${world.installStandIn('c++ (2)/tool')}'`;
  const lines = [
    'my-agent',
    'my-agent run',
    tool,
    'aider',
    'my-agent serve',
    'MY_CHILD=1 my-agent',
    'broken',
    'droid',
    'copilot',
  ];
  const pids = [];
  for (const line of lines) pids.push(await world.terminal().launch(line));

  const daemon = await world.startDaemon(NO_BACKSTOP);
  await world.row(pids[0]);
  expect(world.state().sessions.map(({ pid, agent, status, headless }) => [pid, agent, status, headless])).toEqual([
    [pids[0], 'mine', 'unknown', undefined],
    [pids[1], 'mine', 'unknown', true],
    [pids[2], 'copilot', 'unknown', undefined],
    [pids[3], 'aider', 'unknown', undefined],
  ]);
  expect(daemon.log()).toContain('config.json: line 1: agents.broken.commands must be a list');
});
