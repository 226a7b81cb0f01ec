/** One subscription feeds every chip, every circle and display.json. */
import { existsSync } from 'node:fs';
import { printableJson } from '../../core/text.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { clearFault, log, logFault } from '../../protocol/log.ts';
import { ANY_CHANGE, APPEARED, VANISHED, watchFile, watchFolder } from '../../seams/process/folder-watch.ts';
import { IN } from '../../seams/process/inotify.ts';
import { Lock, LockHeldError } from '../../seams/process/lock.ts';
import { LiveScene } from '../waybar/live-scene.ts';
import type { Scene } from '../waybar/scene.ts';
import { chipSlots, circleSlots, padSlots } from '../waybar/slots.ts';
import { AttachedBar } from './attached-bar.ts';
import type { BottomBar } from './bottom-bar.ts';
import { markerPath, runtimeFile, runtimeFolder, writeLine } from './files.ts';
import { FRAME_FILE, frameOf } from './frame.ts';
import { modePath, readMode } from './mode.ts';
import { identify } from './process-id.ts';
import { SplitBar } from './split-bar.ts';
import { CHIPS, CIRCLES, Surface } from './surface.ts';

export type Profile = 'split' | 'combined';

const LOCK_FILE = 'display-broker.lock';
/** Lets an `rm -r` of the runtime folder finish. */
const REPAIR_DELAY_MS = 100;

export function brokerLock(): Lock {
  return new Lock(runtimeFile(LOCK_FILE));
}

class Broker {
  readonly #lock = brokerLock();
  readonly #self = identify(process.pid);
  readonly #chips = new Surface(CHIPS);
  readonly #circles = new Surface(CIRCLES);
  readonly #live: LiveScene;
  readonly #bottom: BottomBar;
  #mode = readMode();
  #isVisible = true;
  #frameLine = '';
  #isLeaving = false;

  constructor(invocation: Invocation, profile: Profile) {
    const update = () => this.#update();
    this.#live = new LiveScene(invocation, 1, update);
    this.#lock.hold();
    this.#bottom = profile === 'split' ? new SplitBar(update) : new AttachedBar(update);
  }

  run(): Promise<void> {
    watchFile(modePath(), ANY_CHANGE, () => this.#readSwitches());
    watchFile(markerPath(), APPEARED | VANISHED, () => this.#readSwitches());
    watchFolder(runtimeFolder(), IN.MODIFY | IN.MOVED_TO | IN.DELETE, (name) => {
      // The open lock file keeps its folder's inode alive, so a removal shows only as the loss of that file.
      const isLost = name === undefined || (name === LOCK_FILE && !existsSync(runtimeFile(name)));
      if (isLost) setTimeout(() => this.#repair(), REPAIR_DELAY_MS);
      else this.#discover(name);
    });
    this.#readSwitches();
    this.#discover();
    return this.#live.follow();
  }

  /** Leaves no colour behind that nothing would correct, then exits. */
  leave(): void {
    this.#isLeaving = true;
    this.#update();
  }

  #readSwitches(): void {
    this.#mode = readMode();
    this.#isVisible = !existsSync(markerPath());
    this.#update();
  }

  #discover(name?: string): void {
    if ([this.#chips.discover(name), this.#circles.discover(name)].includes(true)) this.#update();
  }

  /** The runtime folder has been removed or replaced. */
  #repair(): void {
    try {
      this.#lock.hold();
    } catch (error) {
      log(`the display broker has lost its lock: ${messageOf(error)}`);
      process.exit(1);
    }
    this.#chips.forget();
    this.#circles.forget();
    this.#frameLine = '';
    this.#discover();
    this.#update();
  }

  #update(): void {
    const scene = this.#isLeaving ? undefined : this.#live.current();
    if (!scene && !this.#isLeaving) return;
    try {
      this.#draw(scene);
      clearFault('display');
    } catch (error) {
      logFault('display', messageOf(error));
      if (this.#isLeaving) process.exit(1);
    }
    if (this.#isLeaving && !this.#bottom.isShowing) process.exit(0);
  }

  /** The outgoing surface is hidden before the other appears. */
  #draw(scene: Scene | undefined): void {
    const isVisible = this.#isVisible && scene !== undefined;
    const showsChips = isVisible && this.#mode === 'chips';
    if (showsChips) this.#circles.show(padSlots());
    this.#chips.show(showsChips ? chipSlots(scene, this.#chips.clicks) : padSlots());
    // A daemon that is restarting must not make the windows above the bar jump.
    if (!showsChips || scene.connected) this.#bottom.steer(showsChips && scene.rows.length > 0, this.#chips.bar);
    if (!showsChips) this.#circles.show(isVisible && !this.#bottom.isShowing ? circleSlots(scene) : padSlots());

    const frameLine = printableJson(frameOf(this.#mode, isVisible, this.#self, scene));
    if (frameLine !== this.#frameLine) writeLine(runtimeFile(FRAME_FILE), frameLine);
    this.#frameLine = frameLine;
  }
}

export async function serve(invocation: Invocation, profile: Profile): Promise<void> {
  let broker: Broker;
  try {
    broker = new Broker(invocation, profile);
  } catch (error) {
    throw error instanceof LockHeldError ? new Error(`a display broker is already running (${error.message})`) : error;
  }
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => broker.leave());
  // Node would open a debugger port on SIGUSR1, which people send widely to toggle their bars.
  process.on('SIGUSR1', () => {});
  log(`display broker started: profile=${profile} files=${runtimeFolder()}`);
  await broker.run();
}
