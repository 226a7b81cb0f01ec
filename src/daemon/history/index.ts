/** Follows history.json. This is all of the activity log that a daemon loads while that file is missing. */
import { lstatSync, statSync } from 'node:fs';
import { dirname } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { log } from '../../protocol/log.ts';
import { historySettingsPath } from '../../protocol/paths.ts';
import { linkTargets } from '../../protocol/projects.ts';
import { ANY_CHANGE, APPEARED, VANISHED, watchFile } from '../../seams/process/folder-watch.ts';
import type { Stop } from '../../seams/process/native.ts';
import type { Store } from '../store.ts';
import type { Recording } from './recording.ts';

/** An editor saves in several steps. */
const SETTLE_MS = 100;

export class History {
  readonly #store: Store;
  readonly #folder: string | undefined;
  #recording: Recording | undefined;
  #watches: Stop[] = [];
  #settling: NodeJS.Timeout | undefined;
  #loading = Promise.resolve();
  #problems = '';

  constructor(store: Store, folder: string | undefined) {
    this.#store = store;
    this.#folder = folder;
    store.onChange((before, after) => this.#recording?.changed(before, after));
  }

  /** Resolves, once the file's settings are in force, with the folder that is being written to. */
  async reload(): Promise<string | undefined> {
    this.#loading = this.#loading.then(() => this.#load()).catch((error) => log(`history: ${messageOf(error)}`));
    await this.#loading;
    return this.#recording?.folder;
  }

  activity(state: 'idle' | 'active'): void {
    this.#recording?.activity(state);
  }

  /** For a daemon that is about to exit. */
  close(): void {
    this.#recording?.close();
  }

  #watch(path: string): void {
    const touched = () => {
      clearTimeout(this.#settling);
      this.#settling = setTimeout(() => this.reload(), SETTLE_MS);
    };
    const earlier = this.#watches;
    // The file, or its folder, may be a link into a dotfiles repository.
    this.#watches = [path, ...linkTargets(path)].map((file) => watchFile(file, ANY_CHANGE, touched));
    this.#watches.push(watchFile(dirname(path), APPEARED | VANISHED, touched));
    for (const stop of earlier) stop();
  }

  async #load(): Promise<void> {
    const path = historySettingsPath();
    this.#watch(path);
    const file = statSync(path, { throwIfNoEntry: false });
    const reading = file && (await import('../../history/log/settings.ts')).readSettings(path);
    const problems = reading?.problems.join('; ') ?? '';
    if (problems && problems !== this.#problems) log(`history: ${problems}`);
    this.#problems = problems;
    if (!reading?.settings.enabled) {
      this.#recording?.turnOff();
      this.#recording = undefined;
    } else if (this.#recording) {
      this.#recording.configure(reading.settings);
    } else {
      const { Recording } = await import('./recording.ts');
      // A file that is moved or linked into place keeps its old mtime.
      const changedAt = Math.max(file?.ctimeMs ?? 0, lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0);
      const enabledAt = Math.floor(Math.min(changedAt, Date.now()));
      this.#recording = new Recording(this.#store, reading.settings, this.#folder, enabledAt);
    }
  }
}
