/** Mission Control: one session that drives a workspace's board, and keeps its rules and log in a file. */
import { appendFileSync, existsSync, renameSync } from 'node:fs';
import { messageOf } from '../../protocol/errors.ts';
import { HubError } from '../errors.ts';
import { makeOwnFolder, ownPath } from '../git/own-folder.ts';
import type { Store } from '../store.ts';
import { readText } from './plan-folder.ts';
import { now } from './plan-table.ts';

const FOLDER = 'mission-control';

export interface Mission {
  readonly state: 'none' | 'seated' | 'armed' | 'handed-off';
  /** Who gets the turn-end notices while it is armed. */
  readonly address: string | null;
}

const sessionFileOf = (root: string): string => ownPath(root, FOLDER, 'session.md');

export function preflightPrompt(root: string): string {
  return `You are Mission Control for ${root}. You drive its board, and write no code yourself.

Before anything moves:
1. Read the board and its seats with the board_read tool, or \`switchboard-hub api GET /kanban/board\`. \`GET /catalog\` lists every call.
2. Ask the user what is in scope, which seats to use, and when to stop.
3. Write what you agreed under "## Rules" in ${sessionFileOf(root)}, and append each later decision under "## Log".
4. Then either move the work to STAGING and POST /mission-control/handoff to a lead, which ends your part; or POST /mission-control/confirm and stay, to be told of each turn that ends on a card.

Believe git and the board, never an agent's word: work is coded when its card has commits ahead and a clean tree. Take questions about a plan's intent to the user. A person merges; you may propose it. POST /mission-control/stop when you are done.`;
}

export class MissionControl {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  of(root: string): Mission {
    return (
      this.#store.get<Mission>('SELECT state, address FROM board_missions WHERE root = ?', root) ?? {
        state: 'none',
        address: null,
      }
    );
  }

  set(root: string, { state, address }: Mission): void {
    this.#store.run('INSERT OR REPLACE INTO board_missions VALUES (?, ?, ?)', root, state, address);
  }

  /** An armed one stays armed, so that a new session can take over. */
  adopt(root: string, address: string | null): void {
    makeOwnFolder(root, FOLDER);
    this.set(root, { state: this.of(root).state === 'armed' ? 'armed' : 'seated', address });
  }

  arm(root: string): string {
    const sessionFile = sessionFileOf(root);
    if (!existsSync(sessionFile))
      throw new HubError('CONFLICT', `write the session's rules to ${sessionFile} first`, { success: false });
    this.set(root, { ...this.of(root), state: 'armed' });
    return sessionFile;
  }

  log(root: string): string {
    const path = [sessionFileOf(root), ownPath(root, FOLDER, 'session-log.md')].find((path) => existsSync(path));
    try {
      return path ? readText(path) : '';
    } catch (error) {
      throw new HubError('CONFLICT', `${path}: ${messageOf(error)}`);
    }
  }

  append(root: string, entry: string): void {
    makeOwnFolder(root, FOLDER);
    appendFileSync(sessionFileOf(root), `\n- ${now()} ${entry}\n`, { mode: 0o600 });
  }

  /** Returns where the session file went, if there was one. */
  stop(root: string): string | null {
    const sessionFile = sessionFileOf(root);
    const kept = existsSync(sessionFile) ? `${makeOwnFolder(root, FOLDER, 'sessions')}/session-${now()}.md` : null;
    if (!kept && this.of(root).state === 'none')
      throw new HubError('CONFLICT', `Mission Control is not running in ${root}`);
    if (kept) renameSync(sessionFile, kept);
    this.set(root, { state: 'none', address: null });
    return kept;
  }
}
