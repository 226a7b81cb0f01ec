/** One-time links, and the logins that they are exchanged for. Only a login's hash is stored. */
import { randomBytes } from 'node:crypto';
import { digestOf } from '../digest.ts';
import { HubError } from '../errors.ts';
import type { Store } from '../store.ts';

export const LINK_MS = 5 * 60_000;
const LOGIN_MS = 14 * 86_400_000;

/** What is known of whoever sends a request. */
export interface Visitor {
  /** The Host header. */
  readonly host: string;
  /** Who owns the other end of the connection. Null if that is not on this machine. */
  readonly uid: number | null;
}

interface Invitation {
  readonly origin: string;
  /** Absent where a proxy, which may run as anyone, stands in between. */
  readonly ownerUid: number | undefined;
  readonly expiresAt: number;
}

const newSecret = () => randomBytes(24).toString('base64url');
const hostOf = (origin: string) => new URL(origin).host;

export class Logins {
  readonly #store: Store;
  readonly #now: () => number;
  readonly #invitations = new Map<string, Invitation>();

  constructor(store: Store, now = Date.now) {
    this.#store = store;
    this.#now = now;
    store.migrate('page-logins', [
      `CREATE TABLE page_logins (
        key_hash TEXT PRIMARY KEY, origin TEXT NOT NULL, uid INTEGER, expires_at INTEGER NOT NULL) STRICT`,
    ]);
  }

  /** Returns the link's code. */
  invite(origin: string, ownerUid: number | undefined): string {
    const code = newSecret();
    this.#invitations.set(digestOf(code), { origin, ownerUid, expiresAt: this.#now() + LINK_MS });
    return code;
  }

  /** Returns the key. Another user, who can read a link on a browser's command line, neither gets one nor spends it. */
  redeem(code: string, { host, uid }: Visitor): string {
    const invitation = this.#openInvitations().get(digestOf(code));
    if (!invitation || hostOf(invitation.origin) !== host) {
      throw new HubError('UNAUTHORIZED', 'this link has been used or has expired');
    }
    if (invitation.ownerUid !== undefined && uid !== invitation.ownerUid) {
      throw new HubError('FORBIDDEN', 'this link works only for the same user as the hub; behind a proxy, add --url');
    }
    const [key, now] = [newSecret(), this.#now()];
    this.#store.run('DELETE FROM page_logins WHERE expires_at <= ?', now);
    this.#store.run(
      'INSERT INTO page_logins VALUES (?, ?, ?, ?)',
      digestOf(key),
      invitation.origin,
      uid,
      now + LOGIN_MS,
    );
    this.#invitations.delete(digestOf(code));
    return key;
  }

  /** Tied to the user, since another could listen on the port while the hub is down and be sent the key. */
  admits(key: string, { host, uid }: Visitor): boolean {
    const login = this.#store.get<{ origin: string; uid: number | null }>(
      'SELECT origin, uid FROM page_logins WHERE key_hash = ? AND expires_at > ?',
      digestOf(key),
      this.#now(),
    );
    return !!login && hostOf(login.origin) === host && login.uid === uid;
  }

  /** Those of every open link and every login. */
  origins(): string[] {
    const sql = 'SELECT DISTINCT origin FROM page_logins WHERE expires_at > ?';
    const logins = this.#store.all<{ origin: string }>(sql, this.#now());
    return [...this.#openInvitations().values(), ...logins].map(({ origin }) => origin);
  }

  /** Returns how many logins there were. */
  revokeAll(): number {
    this.#invitations.clear();
    this.#store.run('DELETE FROM page_logins WHERE expires_at <= ?', this.#now());
    return this.#store.run('DELETE FROM page_logins');
  }

  #openInvitations(): Map<string, Invitation> {
    for (const [hash, { expiresAt }] of this.#invitations) if (expiresAt <= this.#now()) this.#invitations.delete(hash);
    return this.#invitations;
  }
}
