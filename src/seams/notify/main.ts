/** The notifier: the daemon's child for as long as a notification is open. Its argument is the bus's address. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { NotifierEvent, Popup } from './popup.ts';
import { Screen } from './screen.ts';
import { describeBusError, NotificationBus } from './server.ts';

/** A server has this long to start, come back or answer. */
const PATIENCE_MS = 30_000;
const FAREWELL_MS = 3000;

function tell(event: NotifierEvent, sent = () => {}): void {
  process.send?.(event, undefined, {}, sent);
}

function giveUp(message: string): void {
  tell({ type: 'fault', message }, () => process.exit(1));
}

const failed = (error: unknown) => giveUp(describeBusError(error));
process.on('uncaughtException', failed);
const bus = new NotificationBus(process.argv[2] ?? '', failed);
const screen = new Screen(bus, tell);
// The bus takes one client's messages in order, so nothing is shown before its signals are listened for.
bus.listen(screen).catch(failed);

/** No button may outlive the daemon that would act on it. */
async function leave(): Promise<void> {
  await Promise.race([screen.want([]), sleep(FAREWELL_MS)]);
  process.exit(0);
}

let wasEmpty = true;
setInterval(() => {
  if (wasEmpty && screen.isEmpty) giveUp('no notification server answers');
  wasEmpty = screen.isEmpty;
}, PATIENCE_MS);

process.on('message', (popups: Popup[]) => {
  wasEmpty = false;
  void screen.want(popups);
});
for (const event of ['disconnect', 'SIGINT', 'SIGTERM', 'SIGHUP']) process.on(event, leave);
if (!process.connected) void leave();
