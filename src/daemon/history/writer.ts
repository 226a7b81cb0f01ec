/** Appends to the day files, and keeps them within their limits. */
import { closeSync, existsSync, fstatSync, ftruncateSync, openSync, readSync, rmSync, writeFileSync } from 'node:fs';
import { dayOf, dayPath, listDays } from '../../history/log/days.ts';
import { encodeLine, type HistoryLine, type HistoryLog } from '../../history/log/line.ts';
import { expiredDays } from '../../history/log/retention.ts';
import type { HistorySettings } from '../../history/log/settings.ts';
import { diskFix, messageOf } from '../../protocol/errors.ts';
import { clearFault, log, logFault } from '../../protocol/log.ts';
import { attempt, makeFolder } from '../../seams/process/files.ts';
import { addon } from '../../seams/process/native.ts';

const RETRY_MS = 2000;
/** About a busy day's lines, held while the disk is full. */
const MAX_HELD_CHARACTERS = 2 * 1024 * 1024;
const PRUNE_EVERY_CHARACTERS = 64 * 1024;
const MAX_LEAP_MS = 3_600_000;
const DOUBT_MS = 24 * 3_600_000;

function endsMidLine(fd: number, size: number): boolean {
  const last = Buffer.alloc(1);
  return size > 0 && readSync(fd, last, 0, 1, size - 1) === 1 && last.toString() !== '\n';
}

/** All or nothing. The file is opened each time, so that a purge or an `rm -r` loses no later line. */
function appendLines(path: string, text: string): void {
  const fd = openSync(path, 'a+', 0o600);
  const { size } = fstatSync(fd);
  try {
    writeFileSync(fd, endsMidLine(fd, size) ? `\n${text}` : text);
  } catch (error) {
    attempt(() => ftruncateSync(fd, size));
    throw error;
  } finally {
    closeSync(fd);
  }
}

export class LogWriter implements HistoryLog {
  readonly #folder: string;
  readonly #afterLoss: () => void;
  /** Unwritten text, by day. */
  readonly #held = new Map<string, string>();
  #settings: HistorySettings;
  #heldCharacters = 0;
  #hasLostLines = false;
  #newestDay = '';
  #isPurged = false;
  #timer: NodeJS.Timeout | undefined;
  #prunedOn = '';
  #trusted = { bootTime: addon.bootTime(), running: performance.now() };
  #writtenSincePrune = 0;

  /** `afterLoss` is called once writing works again, if lines had to be dropped or were purged. */
  constructor(folder: string, settings: HistorySettings, afterLoss: () => void) {
    this.#folder = folder;
    this.#settings = settings;
    this.#afterLoss = afterLoss;
  }

  configure(settings: HistorySettings): void {
    this.#settings = settings;
    this.#prunedOn = '';
    this.prune();
  }

  append(line: HistoryLine): void {
    this.#hasLostLines ||= this.#heldCharacters > MAX_HELD_CHARACTERS;
    const at = Date.parse(line.ts);
    if (this.#hasLostLines || Number.isNaN(at)) return;
    const [day, text] = [dayOf(at), encodeLine(line, this.#settings.detail)];
    this.#held.set(day, (this.#held.get(day) ?? '') + text);
    this.#heldCharacters += text.length;
    this.#timer ??= setTimeout(() => this.flush(), 1);
  }

  flush(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    this.#noticePurge();
    try {
      for (const [day, text] of this.#held) {
        makeFolder(this.#folder);
        appendLines(dayPath(this.#folder, day), text);
        this.#held.delete(day);
        if (day > this.#newestDay) this.#newestDay = day;
        this.#heldCharacters -= text.length;
        this.#writtenSincePrune += text.length;
      }
      clearFault('history');
    } catch (error) {
      logFault('history', `cannot write to ${this.#folder}, and will try again: ${messageOf(error)}`, diskFix(error));
      this.#timer = setTimeout(() => this.flush(), RETRY_MS);
      return;
    } finally {
      this.prune();
    }
    if (this.#hasLostLines) log('history: some lines were dropped while the log could not be written');
    else if (!this.#isPurged) return;
    this.#hasLostLines = false;
    this.#isPurged = false;
    this.#afterLoss();
  }

  /** A clock that leaps ahead may be wrong, and would expire the whole log. It is believed once it has stood for a day. */
  #trustedTime(): number {
    const [bootTime, running] = [addon.bootTime(), performance.now()];
    const leap = bootTime - this.#trusted.bootTime;
    if (leap > MAX_LEAP_MS && running - this.#trusted.running < DOUBT_MS) return Date.now() - leap;
    this.#trusted = { bootTime, running };
    return Date.now();
  }

  #noticePurge(): void {
    if (!this.#newestDay || existsSync(dayPath(this.#folder, this.#newestDay))) return;
    this.#newestDay = '';
    this.#isPurged = true;
  }

  /** Does nothing unless the day has changed or the log has grown. */
  prune(): void {
    const today = dayOf(this.#trustedTime());
    if (today === this.#prunedOn && this.#writtenSincePrune < PRUNE_EVERY_CHARACTERS) return;
    this.#prunedOn = today;
    this.#writtenSincePrune = 0;
    try {
      for (const { path } of expiredDays(listDays(this.#folder), this.#settings, today)) rmSync(path, { force: true });
    } catch (error) {
      logFault('history retention', messageOf(error));
    }
  }
}
