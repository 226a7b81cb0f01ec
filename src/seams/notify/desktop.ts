/** The daemon's end of desktop notifications. D-Bus lives in a child, which runs only while one is open. */
import type { ChildProcess } from 'node:child_process';
import { join } from 'node:path';
import { DIST } from '../../protocol/installation.ts';
import { clearFault, logFault } from '../../protocol/log.ts';
import { sessionBusAddress } from './bus-address.ts';
import type { NotifierEvent, Popup } from './popup.ts';

const SUBJECT = 'notifications';

export class Desktop {
  readonly #pressed: (key: string, button: string) => void;
  /** The edition at which each was closed. */
  readonly #closed = new Map<string, number>();
  #popups: readonly Popup[] = [];
  #notifier: ChildProcess | undefined;
  #sent = '';

  constructor(pressed: (key: string, button: string) => void) {
    this.#pressed = pressed;
  }

  /** Shows these and withdraws all others. One that was closed stays closed. */
  show(popups: readonly Popup[]): void {
    this.#popups = popups;
    for (const key of this.#closed.keys()) if (!popups.some((popup) => popup.key === key)) this.#closed.delete(key);
    const open = popups.filter(({ key, edition }) => edition > (this.#closed.get(key) ?? -1));
    if (open.length === 0) this.#release();
    else this.#send(open);
  }

  #send(open: readonly Popup[]): void {
    const text = JSON.stringify(open);
    if (text === this.#sent) return;
    this.#sent = text;
    this.#notifier ??= this.#start();
    if (this.#notifier) this.#notifier.send?.(open, () => {});
    else this.#abandon();
  }

  /** The next notification tries again. Trying again for these could go on for ever. */
  #abandon(): void {
    for (const { key, edition } of this.#popups) this.#closed.set(key, edition);
    this.#release();
  }

  #release(): void {
    if (this.#notifier?.connected) this.#notifier.disconnect();
    this.#notifier = undefined;
    this.#sent = '';
  }

  #start(): ChildProcess | undefined {
    const address = sessionBusAddress();
    if (!address) return void logFault(SUBJECT, 'there is no session bus');
    const { spawn } = process.getBuiltinModule('node:child_process');
    const notifier = spawn(process.execPath, [join(DIST, 'switchboard-notifier.js'), address], {
      cwd: '/',
      // The library's own messages can quote what it was sending.
      stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
    });
    let hasExplained = false;
    const lost = () => {
      if (notifier !== this.#notifier) return;
      if (!hasExplained) logFault(SUBJECT, 'the notifier process ended unexpectedly');
      this.#abandon();
    };
    notifier.on('error', lost).on('disconnect', lost);
    return notifier.on('message', (event: NotifierEvent) => {
      hasExplained = event.type === 'fault';
      if (notifier === this.#notifier) this.#hear(event);
    });
  }

  #hear(event: NotifierEvent): void {
    if (event.type === 'fault') logFault(SUBJECT, event.message);
    else if (event.type === 'shown') clearFault(SUBJECT);
    else this.#finish(event);
  }

  #finish(event: Extract<NotifierEvent, { key: string }>): void {
    const popup = this.#popups.find(({ key }) => key === event.key);
    if (!popup) return;
    // Not every server closes a notification when its button is pressed.
    this.#closed.set(popup.key, event.type === 'closed' ? event.edition : popup.edition);
    if (event.type === 'pressed') this.#pressed(popup.key, event.button);
    this.show(this.#popups);
  }
}
