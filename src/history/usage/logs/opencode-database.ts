/** Queries OpenCode's SQLite database: with Node's own SQLite, or on Node 20, which has none, through OpenCode. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { codeOf } from '../../../protocol/errors.ts';
import { homeOf } from '../../../protocol/paths.ts';
import { listOf } from '../fields.ts';
import type { Variables } from './reader.ts';

interface Sqlite {
  DatabaseSync: new (
    path: string,
    options: { readOnly: true; timeout: number },
  ) => { prepare(sql: string): { all(): unknown[] }; close(): void };
}

const LOCK_WAIT_MS = 200;
const EXPORT_TIMEOUT_MS = 60_000;

async function askOpenCode(path: string, sql: string, environment: Variables): Promise<readonly unknown[]> {
  const { XDG_DATA_HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME, XDG_STATE_HOME, TMPDIR, PATH = '/usr/bin' } = environment;
  const HOME = homeOf(environment);
  const env = {
    ...{ HOME, XDG_DATA_HOME, XDG_CACHE_HOME, XDG_CONFIG_HOME, XDG_STATE_HOME, TMPDIR },
    PATH: `${PATH}:${join(HOME, '.opencode/bin')}`,
    OPENCODE_DB: path,
    OPENCODE_DISABLE_MODELS_FETCH: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
  };
  const options = { env, cwd: '/', timeout: EXPORT_TIMEOUT_MS, maxBuffer: 2 ** 28 };
  try {
    const running = promisify(execFile)('opencode', ['db', sql, '--format', 'json', '--pure'], options);
    running.child.stdin?.end();
    return listOf(JSON.parse((await running).stdout));
  } catch (error) {
    const cause = codeOf(error) === 'ENOENT' ? 'opencode is not on PATH' : '`opencode db` failed';
    throw new Error(`${cause}, and reading it directly needs Node 22.13 or later`, { cause: error });
  }
}

export async function query(path: string, sql: string, environment: Variables): Promise<readonly unknown[]> {
  const sqlite = process.getBuiltinModule('node:sqlite') as Sqlite | undefined;
  if (!sqlite) return askOpenCode(path, sql, environment);
  const database = new sqlite.DatabaseSync(path, { readOnly: true, timeout: LOCK_WAIT_MS });
  try {
    return database.prepare(sql).all();
  } finally {
    database.close();
  }
}
