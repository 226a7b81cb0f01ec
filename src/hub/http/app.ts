/** The hub's HTTP face, the same on its Unix socket and on a port. Only how a caller is known differs. */
import type { HttpBindings } from '@hono/node-server';
import { type Context, type ErrorHandler, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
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

export function callOf(context: Context<HttpEnv>): Call {
  return { caller: context.var.caller, signal: context.req.raw.signal };
}

export async function bodyOf(context: Context<HttpEnv>): Promise<unknown> {
  const json = parseJsonOrNothing((await context.req.text()) || '{}');
  if (json === undefined) throw new HubError('BAD_INPUT', 'the body is not valid JSON');
  return json;
}

const answerError: ErrorHandler<HttpEnv> = (error, context) => {
  const { body, code } = asHubError(error);
  return context.json(body, STATUS_OF[code]);
};

const limitBody = bodyLimit({
  maxSize: MAX_BODY_BYTES,
  onError() {
    throw new HubError('TOO_LARGE', `the body is longer than ${MAX_BODY_BYTES} bytes`);
  },
});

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
  // The limiter turns each body into a stream, which costs more than most requests do.
  app.use((context, next) =>
    Number(context.req.header('content-length')) <= MAX_BODY_BYTES ? next() : limitBody(context, next),
  );
  app.post('/actions/:name', async (context) => {
    const data = await registry.call(context.req.param('name'), await bodyOf(context), callOf(context));
    return context.json({ success: true, data });
  });
  return app;
}
