/** An upstream MCP server: on stdio when run, and otherwise a factory. With `legacy` it speaks only the 2025 era. */
import { appendFileSync, existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { inputRequired, McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport, serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';

const says = (text) => ({ content: [{ type: 'text', text }] });
const FORM = { type: 'object', properties: { colour: { type: 'string' } }, required: ['colour'] };

function ask({ url }, { mcpReq }) {
  const answer = mcpReq.inputResponses?.it;
  if (answer) return says(`${answer.action} ${answer.content?.colour ?? ''}`.trim());
  const message = 'Which colour?';
  const it = url ? inputRequired.elicitUrl({ message, url }) : inputRequired.elicit({ message, requestedSchema: FORM });
  return inputRequired({ inputRequests: { it } });
}

export function standInProvider() {
  const server = new McpServer({ name: 'stand-in', version: '1.0.0' });
  const tool = (name, shape, run) =>
    server.registerTool(name, { description: `The ${name} tool`, inputSchema: z.object(shape) }, run);
  tool('echo', { text: z.string() }, ({ text }) => says(text));
  tool('picture', {}, () => ({ content: [{ type: 'image', mimeType: 'image/png', data: 'aGk=' }] }));
  tool('whoami', {}, () => says(JSON.stringify({ pid: process.pid, env: process.env })));
  tool('crash', {}, () => process.exit(1));
  // Notes in a file that it ran, and ends when `FILE.release` exists.
  tool('hold', { file: z.string(), thenAsk: z.boolean().optional() }, async ({ file, thenAsk }, { mcpReq }) => {
    appendFileSync(file, 'ran\n');
    while (!existsSync(`${file}.release`) && !mcpReq.signal.aborted) await sleep(10);
    if (mcpReq.signal.aborted) appendFileSync(file, 'cancelled\n');
    return thenAsk ? ask({}, { mcpReq }) : says('released');
  });
  tool('ask', { url: z.string().optional() }, ask);
  tool('sample', {}, () =>
    inputRequired({ inputRequests: { it: inputRequired.createMessage({ messages: [], maxTokens: 1 }) } }),
  );
  return server;
}

if (process.argv[2] === 'modern') serveStdio(standInProvider, { legacy: 'reject' });
if (process.argv[2] === 'legacy') await standInProvider().connect(new StdioServerTransport());
