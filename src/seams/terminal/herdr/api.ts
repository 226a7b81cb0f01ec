/** herdr's socket: one JSON request per connection. */
import * as v from 'valibot';
import { lenient, parseJsonOrNothing, parseOrNothing } from '../../../protocol/json.ts';
import { LineSplitter } from '../../../protocol/lines.ts';
import { MAX_REPLY_BYTES } from '../../process/exchange.ts';
import type { Stop } from '../../process/native.ts';
import { connectTo, exchange } from '../calls.ts';

const paneSchema = v.object({
  pane_id: v.string(),
  terminal_id: v.string(),
  focused: v.boolean(),
  agent_status: v.fallback(v.string(), 'unknown'),
  agent: lenient(v.string()),
});
const processSchema = v.object({ shell_pid: lenient(v.number()), foreground_process_group_id: lenient(v.number()) });
const replySchema = v.object({ result: v.optional(v.unknown()), error: lenient(v.object({ message: v.string() })) });
const statusEventSchema = v.object({
  event: v.literal('pane.agent_status_changed'),
  data: v.object({ pane_id: v.string(), agent_status: v.string(), agent: lenient(v.string()) }),
});

export type HerdrPane = v.InferOutput<typeof paneSchema>;
export type StatusEvent = v.InferOutput<typeof statusEventSchema>['data'];

/** Not `pane.updated`, which follows every frame of a title's spinner. */
const LIFECYCLE = ['created', 'closed', 'focused', 'moved', 'exited', 'agent_detected'];

function requestLine(method: string, params: object): string {
  return `${JSON.stringify({ id: 'switchboard', method, params })}\n`;
}

async function call<Schema extends v.GenericSchema>(path: string, method: string, params: object, schema: Schema) {
  const splitter = new LineSplitter(MAX_REPLY_BYTES);
  const request = requestLine(method, params);
  const line = await exchange({ program: 'herdr', path, request, receive: (chunk) => splitter.push(chunk)[0] });
  const reply = parseOrNothing(replySchema, parseJsonOrNothing(line ?? ''));
  const result = parseOrNothing(schema, reply?.result);
  if (result === undefined) throw new Error(`herdr: ${reply?.error?.message ?? `unreadable reply to ${method}`}`);
  return result;
}

export async function listPanes(path: string): Promise<HerdrPane[]> {
  return (await call(path, 'pane.list', {}, v.object({ panes: v.array(paneSchema) }))).panes;
}

export async function processesIn(path: string, pane_id: string) {
  return (await call(path, 'pane.process_info', { pane_id }, v.object({ process_info: processSchema }))).process_info;
}

export async function focusPane(path: string, pane_id: string): Promise<void> {
  await call(path, 'pane.focus', { pane_id }, v.object({}));
}

export interface Subscriber {
  /** The subscription has begun, or panes have changed. Old events may be replayed, so it is only a cue to list. */
  cue(): void;
  status(event: StatusEvent): void;
  lost(): void;
}

export function subscribe(path: string, paneIds: readonly string[], subscriber: Subscriber): Stop {
  const socket = connectTo(path);
  const splitter = new LineSplitter(MAX_REPLY_BYTES);
  const subscriptions = [
    ...LIFECYCLE.map((event) => ({ type: `pane.${event}` })),
    ...paneIds.map((pane_id) => ({ type: 'pane.agent_status_changed', pane_id })),
  ];
  socket.on('error', () => {}).on('close', subscriber.lost);
  socket.on('data', (chunk) => {
    for (const line of splitter.push(chunk)) {
      const json = parseJsonOrNothing(line ?? '');
      const status = parseOrNothing(statusEventSchema, json);
      if (status) subscriber.status(status.data);
      else if (parseOrNothing(replySchema, json)?.error) socket.destroy();
      else subscriber.cue();
    }
  });
  socket.write(requestLine('events.subscribe', { subscriptions }));
  return () => void socket.off('close', subscriber.lost).destroy();
}
