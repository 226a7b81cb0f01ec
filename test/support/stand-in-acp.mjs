// An ACP agent that does as its prompt says. See `scripted` in workers.ts.
import { execSync, spawn } from 'node:child_process';
import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';

const home = process.env.TEST_WORLD;
const send = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
const update = (fields) => send({ method: 'session/update', params: { sessionId: 'one', update: fields } });
const say = (text) => void update({ sessionUpdate: 'agent_message_chunk', content: { type: 'text', text } });
const replies = new Map();
const heard = [];
let serial = 0;
let spent = 0;
let isCancelled = false;
let isDeaf = false;

async function waitFor(condition) {
  while (!isCancelled && !condition()) await sleep(10);
}

/** A step that returns false ends the turn. */
const STEPS = {
  say,
  recall: () => say(`${heard.length - 1} earlier`),
  hang: () => waitFor(() => false),
  deaf() {
    isDeaf = true;
    return waitFor(() => false);
  },
  until: (file) => waitFor(() => existsSync(join(home, file))),
  exit(code) {
    console.error('out of luck');
    process.exit(code);
  },
  fail(message) {
    throw new Error(message);
  },
  cost(usd) {
    spent += usd;
    update({ sessionUpdate: 'usage_update', used: 500, size: 1000, cost: { amount: spent, currency: 'USD' } });
  },
  sh(command) {
    update({ sessionUpdate: 'tool_call', toolCallId: `${++serial}`, title: command, kind: 'execute' });
    say(execSync(`exec 2>&1 </dev/null; ${command}\ntrue`, { encoding: 'utf8' }));
  },
  detach: (command) => void spawn('sh', ['-c', command], { detached: true, stdio: 'ignore' }),
  /** Whatever it is sent meanwhile, as if the two had crossed. */
  async lateAsk(command) {
    await waitFor(() => false);
    return STEPS.ask(command);
  },
  async ask(command) {
    const id = ++serial;
    const toolCall = { toolCallId: `${id}`, title: command, kind: 'execute', rawInput: { command } };
    const options = ['allow_always', 'allow_once', 'reject_once'].map((kind) => ({ optionId: kind, kind, name: kind }));
    send({ id, method: 'session/request_permission', params: { sessionId: 'one', toolCall, options } });
    const { outcome } = await new Promise((resolve) => replies.set(id, resolve));
    say(`${outcome.optionId ?? outcome.outcome}\n`);
    return outcome.optionId === 'allow_once';
  },
};

function stepsFor(text) {
  const inline = /<<(\[.*\])>>/s.exec(text)?.[1];
  if (inline) return JSON.parse(inline);
  const path = join(home, 'worker-scripts.json');
  const scripts = existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : [];
  return scripts.findLast(([part]) => text.includes(part))?.[1] ?? [{ say: 'All done.' }];
}

const METHODS = {
  initialize: () => ({ protocolVersion: 1, agentCapabilities: {} }),
  'session/new': () => ({ sessionId: 'one', models: { currentModelId: 'stand-in', availableModels: [] } }),
  'session/set_model': () => ({}),
  async 'session/prompt'({ prompt: [{ text }] }) {
    isCancelled = false;
    heard.push(text);
    appendFileSync(join(home, 'worker-heard.jsonl'), `${JSON.stringify({ cwd: process.cwd(), text })}\n`);
    for (const [name, value] of stepsFor(text).flatMap(Object.entries)) {
      if (isCancelled || (await STEPS[name](value)) === false) break;
    }
    const usage = { inputTokens: 1000, outputTokens: 100, totalTokens: 1100 };
    return { stopReason: isCancelled ? 'cancelled' : 'end_turn', usage };
  },
};

createInterface(process.stdin).on('line', async (line) => {
  const { id, method, params, result } = JSON.parse(line);
  if (!method) {
    appendFileSync(join(home, 'worker-answers.jsonl'), `${line}\n`);
    return replies.get(id)(result);
  }
  if (method === 'session/cancel') {
    isCancelled = !isDeaf;
    return;
  }
  try {
    send({ id, result: await METHODS[method](params) });
  } catch ({ message }) {
    send({ id, error: { code: -32603, message } });
  }
});
