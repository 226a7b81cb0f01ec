/** The hub's HTTP face, the same on its Unix socket and on a port. Only how a caller is known differs. */
import type { HttpBindings } from '@hono/node-server';
import { type Context, Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { parseJsonOrNothing } from '../../protocol/json.ts';
import type { Call } from '../action.ts';
import type { Caller } from '../caller.ts';
import { asHubError, HubError, STATUS_OF } from '../errors.ts';
import type { Registry } from '../registry.ts';

export const MAX_BODY_BYTES = 1024 * 1024;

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

/** `admit` names the caller, or throws to refuse it. */
export function createApp(registry: Registry, admit: (context: Context<HttpEnv>) => Promise<Caller>): App {
  const app: App = new Hono();
  app.onError((error, context) => {
    const { body, code } = asHubError(error);
    return context.json(body, STATUS_OF[code]);
  });
  app.notFound(({ req }) => {
    throw new HubError('NOT_FOUND', `there is no ${req.method} ${req.path.slice(0, 200)}`);
  });
  app.use(async (context, next) => {
    context.set('caller', await admit(context));
    await next();
  });
  app.use(
    bodyLimit({
      maxSize: MAX_BODY_BYTES,
      onError() {
        throw new HubError('TOO_LARGE', `the body is longer than ${MAX_BODY_BYTES} bytes`);
      },
    }),
  );
  app.post('/actions/:name', async (context) => {
    const data = await registry.call(context.req.param('name'), await bodyOf(context), callOf(context));
    return context.json({ success: true, data });
  });
  return app;
}
