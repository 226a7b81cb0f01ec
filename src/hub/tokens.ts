/** Bearer tokens for clients on the port. Only their hashes are stored. */
import { createHash, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { action } from './action.ts';
import type { Caller } from './caller.ts';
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
  readonly name: string;
  readonly providers: string;
  readonly created_at: string;
}

const NAME = z.string().regex(/^[a-z][a-z0-9_-]{0,31}$/, 'must be up to 32 lower-case letters, digits, - or _');

/** A token is 256 random bits, so a slow hash would add nothing. */
function hashOf(token: string): string {
  return createHash('sha256').update(token).digest('hex');
}

function summaryOf({ name, providers, created_at }: Row): TokenSummary {
  return { name, providers: JSON.parse(providers), createdAt: created_at };
}

function addressOf(name: string): string {
  return `token:${name}`;
}

function callerOf({ name, providers }: TokenSummary): Caller {
  return { kind: 'token', address: addressOf(name), label: name, grants: providers };
}

export class Tokens {
  /** The address of a token that has just been revoked. */
  readonly revoked = new Signal<string>();
  readonly #store: Store;

  constructor(store: Store, registry: Registry) {
    this.#store = store;
    store.migrate('tokens', [
      `CREATE TABLE tokens (
        name TEXT PRIMARY KEY, hash TEXT NOT NULL UNIQUE, providers TEXT NOT NULL, created_at TEXT NOT NULL) STRICT`,
    ]);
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
        run: () => this.#list(),
      }),
      action({
        name: 'token_revoke',
        description: 'End a token, and the calls that it has open.',
        input: z.object({ name: NAME }),
        readOnly: false,
        access: 'out',
        run: ({ name }) => this.#revoke(name),
      }),
    );
  }

  holderOf(token: string): Caller | undefined {
    const row = this.#store.get<Row>('SELECT * FROM tokens WHERE hash = ?', hashOf(token));
    return row && callerOf(summaryOf(row));
  }

  /** For what outlives a request, such as a webhook. Nothing once it is revoked. */
  at(address: string): Caller | undefined {
    return this.#list()
      .map(callerOf)
      .find((caller) => caller.address === address);
  }

  #list(): TokenSummary[] {
    return this.#store.all<Row>('SELECT * FROM tokens ORDER BY name').map(summaryOf);
  }

  #create(name: string, providers: string[]): TokenSummary & { token: string } {
    const token = `sbh_${randomBytes(32).toString('base64url')}`;
    const createdAt = new Date().toISOString();
    const row = [name, hashOf(token), JSON.stringify(providers), createdAt];
    if (!this.#store.run('INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)', ...row)) {
      throw new HubError('CONFLICT', `there is already a token named ${name}; revoke it first`);
    }
    return { name, providers, createdAt, token };
  }

  #revoke(name: string): { revoked: string } {
    if (!this.#store.run('DELETE FROM tokens WHERE name = ?', name)) {
      throw new HubError('NOT_FOUND', `no token is named ${name}`);
    }
    this.revoked.emit(addressOf(name));
    return { revoked: name };
  }
}
