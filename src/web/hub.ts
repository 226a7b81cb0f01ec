/** The page's login, its calls, and the stream that says what to read again. */
import type { ChangeTopic } from '../protocol/cards.ts';
import { messageOf } from '../protocol/errors.ts';
import { KEY_HEADER } from '../protocol/page.ts';
import { Cell } from './cell.ts';

/** Unlike a cookie, local storage belongs to one port. */
const STORED_KEY = 'switchboard-key';
const RETRY_MS = { least: 250, most: 4000 };

export class CallError extends Error {
  readonly code: string;

  constructor(code: string, message: string) {
    super(message);
    this.code = code;
  }
}

export const connection = new Cell<'connecting' | 'live' | 'gone' | 'signed-out'>('connecting');
/** Why the link that opened the page was refused. */
export const refusal = new Cell('');
export const changed = new Cell<{ topic?: ChangeTopic }>({});

function headers(): Record<string, string> {
  return { [KEY_HEADER]: localStorage.getItem(STORED_KEY) ?? '', 'content-type': 'application/json' };
}

async function post<Output>(path: string, input: object): Promise<Output> {
  const { data, error, code } = await fetch(path, { method: 'POST', headers: headers(), body: JSON.stringify(input) })
    .then((response) => response.json())
    .catch(() => ({ code: 'HUB_GONE', error: 'the hub did not answer' }));
  if (code === 'UNAUTHORIZED' && path !== '/login') follow();
  if (error !== undefined) throw new CallError(code, error);
  return data;
}

export function call<Output>(action: string, input: object = {}): Promise<Output> {
  return post(`/actions/${action}`, input);
}

/** Not an EventSource, which cannot send a header. Returns false if the login is refused. */
async function readChanges(signal: AbortSignal, onLive: () => void): Promise<boolean> {
  const { ok, status, body } = await fetch('/changes', { headers: headers(), signal });
  if (!ok || !body) return status !== 401 && status !== 403;
  onLive();
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split('\n');
    rest = lines.pop() ?? '';
    for (const line of lines) if (line.startsWith('data: ')) changed.set({ topic: line.slice(6) as ChangeTopic });
  }
  return true;
}

let following = new AbortController();
/** A browser opens only six connections to a host, so tabs in the background leave the stream to the newest. */
const tabs = new BroadcastChannel('switchboard');

async function keepFollowing(signal: AbortSignal): Promise<void> {
  let pause = RETRY_MS.least;
  const onLive = () => {
    pause = RETRY_MS.least;
    connection.set('live');
    tabs.postMessage('following');
  };
  while (!signal.aborted) {
    const mayRetry = await readChanges(signal, onLive).catch(() => true);
    if (signal.aborted) return;
    connection.set(mayRetry ? 'gone' : 'signed-out');
    if (!mayRetry) return;
    await new Promise((resolve) => setTimeout(resolve, pause));
    pause = Math.min(2 * pause, RETRY_MS.most);
  }
}

function follow(): void {
  following.abort();
  following = new AbortController();
  void keepFollowing(following.signal);
}

async function signIn(): Promise<void> {
  const code = /^#login=(.*)/.exec(location.hash)?.[1];
  if (code !== undefined) {
    history.replaceState(null, '', '/');
    try {
      localStorage.setItem(STORED_KEY, await post<string>('/login', { code }));
      refusal.set('');
    } catch (error) {
      refusal.set(messageOf(error));
    }
  }
  follow();
}

export function connect(): void {
  void signIn();
  addEventListener('hashchange', () => location.hash.startsWith('#login=') && signIn());
  // A phone that slept, or a network that changed, may have lost the stream without a word.
  addEventListener('visibilitychange', () => document.hidden || follow());
  addEventListener('online', follow);
  addEventListener('storage', ({ key }) => key === STORED_KEY && follow());
  tabs.onmessage = () => {
    if (!document.hidden) return;
    following.abort();
    connection.set('connecting');
  };
}
