/** The hub's HTTP face, the same on its Unix socket and on a port. Only how a caller is known differs. */
import type { HttpBindings } from '@hono/node-server';
import { type Context, type ErrorHandler, Hono } from 'hono';
import { MAX_BODY_BYTES } from '../../protocol/hub-client.ts';
import { parseJsonOrNothing } from '../../protocol/json.ts';
import type { Call } from '../action.ts';
import type { Caller } from '../caller.ts';
import { asHubError, HubError, STATUS_OF } from '../errors.ts';
import type { Registry } from '../registry.ts';
import { actionAt, envelopeOf, inputOf } from './routes.ts';

export interface HttpEnv {
  Bindings: HttpBindings;
  Variables: { caller: Caller };
}

export type App = Hono<HttpEnv>;

const UTF8 = new TextDecoder();

// The adapter's own signal and body would build a whole web Request, which costs more than most actions do.
export function callOf({ env: { outgoing }, var: { caller } }: Context<HttpEnv>): Call {
  const left = new AbortController();
  if (outgoing.destroyed) left.abort();
  outgoing.once('close', () => outgoing.writableFinished || left.abort());
  return { caller, signal: left.signal };
}

function checkSize(bytes: number): void {
  if (bytes > MAX_BODY_BYTES) throw new HubError('TOO_LARGE', `the body is longer than ${MAX_BODY_BYTES} bytes`);
}

export async function textOf({ env: { incoming } }: Context<HttpEnv>): Promise<string> {
  checkSize(Number(incoming.headers['content-length']));
  const chunks: Buffer[] = [];
  let bytes = 0;
  // The refusal still needs the connection.
  for await (const chunk of incoming.iterator({ destroyOnReturn: false })) {
    bytes += chunk.length;
    checkSize(bytes);
    chunks.push(chunk);
  }
  // Where the adapter looks for a body that has been read.
  const { rawBody } = Object.assign(incoming, { rawBody: Buffer.concat(chunks) });
  return UTF8.decode(rawBody);
}

export async function bodyOf(context: Context<HttpEnv>): Promise<unknown> {
  const json = parseJsonOrNothing((await textOf(context)) || '{}');
  if (json === undefined) throw new HubError('BAD_INPUT', 'the body is not valid JSON');
  return json;
}

const answerError: ErrorHandler<HttpEnv> = (error, context) => {
  const { body, code } = asHubError(error);
  return context.json(body, STATUS_OF[code]);
};

/** `admit` names the caller, or throws to refuse it. */
export function createApp(registry: Registry, admit: (context: Context<HttpEnv>) => Promise<Caller>): App {
  const app: App = new Hono();
  app.onError(answerError);
  // Last, and looked up at each request, so that neither actions nor other routes need be there yet.
  app.notFound(async (context) => {
    const target = actionAt(registry, context.req.method, context.req.path);
    const input = inputOf(target, context, await bodyOf(context));
    return context.json(envelopeOf(target, await registry.call(target.name, input, callOf(context))));
  });
  app.use(async (context, next) => {
    context.set('caller', await admit(context));
    await next();
  });
  app.post('/actions/:name', async (context) => {
    const data = await registry.call(context.req.param('name'), await bodyOf(context), callOf(context));
    return context.json({ success: true, data });
  });
  return app;
}
