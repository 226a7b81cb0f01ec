/** Bearer tokens for clients on the port. Only their hashes are stored. */
import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { action } from './action.ts';
import type { Caller } from './caller.ts';
import { digestOf } from './digest.ts';
import { HubError } from './errors.ts';
import type { Registry } from './registry.ts';
import { Signal } from './signal.ts';
import type { Store } from './store.ts';

export interface TokenSummary {
  readonly name: string;
  readonly providers: readonly string[];
  readonly createdAt: string;
}

interface Row {
  readonly address: string;
  readonly name: string;
  readonly hash: string;
  readonly providers: string;
  readonly created_at: string;
}

const NAME = z.string().regex(/^[a-z][a-z0-9_-]{0,31}$/, 'must be up to 32 lower-case letters, digits, - or _');

function summaryOf({ name, providers, created_at }: Row): TokenSummary {
  return { name, providers: JSON.parse(providers), createdAt: created_at };
}

function callerOf({ address, name, providers }: Row): Caller {
  return { kind: 'token', address, label: name, grants: JSON.parse(providers) };
}

export class Tokens {
  /** The address of a token that has just been revoked. */
  readonly revoked = new Signal<string>();
  readonly #store: Store;
  /** Those that are not revoked, by name. Every request on the port looks here. */
  #live: readonly Row[] = [];

  constructor(store: Store, registry: Registry) {
    this.#store = store;
    store.migrate('tokens', [
      `CREATE TABLE tokens (
        address TEXT PRIMARY KEY, name TEXT NOT NULL, hash TEXT, providers TEXT NOT NULL, created_at TEXT NOT NULL) STRICT`,
    ]);
    this.#load();
    registry.add(
      action({
        name: 'token_create',
        description: 'Make a bearer token for one client. It is shown only once.',
        input: z.object({ name: NAME, providers: z.array(NAME).min(1).max(100) }),
        readOnly: false,
        access: 'out',
        secret: true,
        run: ({ name, providers }) => this.#create(name, [...new Set(providers)]),
      }),
      action({
        name: 'token_list',
        description: 'List the tokens, without their secrets.',
        input: z.object({}),
        readOnly: true,
        access: 'out',
        run: () => this.#live.map(summaryOf),
      }),
      action({
        name: 'token_revoke',
        description: 'End a token, its open calls and its workers.',
        input: z.object({ name: NAME }),
        readOnly: false,
        access: 'out',
        run: ({ name }) => this.#revoke(name),
      }),
    );
  }

  holderOf(token: string): Caller | undefined {
    const wanted = digestOf(token);
    const row = this.#live.find(({ hash }) => hash === wanted);
    return row && callerOf(row);
  }

  /** For what outlives a request, such as a webhook. Nothing once it is revoked. */
  at(address: string): Caller | undefined {
    const row = this.#live.find((row) => row.address === address);
    return row && callerOf(row);
  }

  #load(): void {
    this.#live = this.#store.all('SELECT * FROM tokens WHERE hash IS NOT NULL ORDER BY name');
  }

  /** No address is given twice, so a token inherits nothing from an earlier one of its name, whose grant may differ. */
  #create(name: string, providers: string[]): TokenSummary & { token: string } {
    if (this.#live.some((row) => row.name === name)) {
      throw new HubError('CONFLICT', `there is already a token named ${name}; revoke it first`);
    }
    // 256 random bits, so a slow hash would add nothing.
    const token = `sbh_${randomBytes(32).toString('base64url')}`;
    const createdAt = new Date().toISOString();
    const earlier = this.#store.all('SELECT 1 FROM tokens WHERE name = ?', name).length;
    const address = earlier > 0 ? `token:${name}:${earlier + 1}` : `token:${name}`;
    const row = [address, name, digestOf(token), JSON.stringify(providers), createdAt];
    this.#store.run('INSERT INTO tokens VALUES (?, ?, ?, ?, ?)', ...row);
    this.#load();
    return { name, providers, createdAt, token };
  }

  #revoke(name: string): { revoked: string } {
    const address = this.#live.find((row) => row.name === name)?.address;
    if (!address) throw new HubError('NOT_FOUND', `no token is named ${name}`);
    this.#store.run('UPDATE tokens SET hash = NULL WHERE address = ?', address);
    this.#load();
    this.revoked.emit(address);
    return { revoked: name };
  }
}
