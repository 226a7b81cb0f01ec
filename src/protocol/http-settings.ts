/** The `http` section of config.json: where the hub listens besides its socket. */
import { isIP } from 'node:net';
import * as v from 'valibot';

const NOT_A_PORT = 'must be a number from 0 to 65535';
const NOT_AN_ADDRESS = 'must be an IP address, like "127.0.0.1"';
const NOT_A_HOST = 'must be a host name or address, with no port';

const host = v.pipe(v.string(NOT_A_HOST), v.regex(/^([\w.-]+|\[[\da-f:]+\])$/i, NOT_A_HOST), v.toLowerCase());

export const httpSchema = v.strictObject({
  port: v.optional(
    v.pipe(
      v.number(NOT_A_PORT),
      v.check((port) => Number.isInteger(port) && port >= 0 && port <= 65535, NOT_A_PORT),
    ),
  ),
  address: v.optional(
    v.pipe(
      v.string(NOT_AN_ADDRESS),
      v.check((address) => isIP(address) > 0, NOT_AN_ADDRESS),
    ),
    '127.0.0.1',
  ),
  hosts: v.optional(v.array(host, 'must be a list, in square brackets'), []),
});

export type HttpSettings = v.InferOutput<typeof httpSchema>;

export const DEFAULT_HTTP = v.parse(httpSchema, {});
