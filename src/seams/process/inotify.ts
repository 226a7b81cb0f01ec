/** One inotify instance for the whole process. fs.watch cannot ask for opens, nor leave out the events we don't need. */
import { readSync } from 'node:fs';
import { addon, checked, type Stop, whenReadable } from './native.ts';

export const IN = {
  MODIFY: 0x2,
  ATTRIB: 0x4,
  OPEN: 0x20,
  MOVED_FROM: 0x40,
  MOVED_TO: 0x80,
  CREATE: 0x100,
  DELETE: 0x200,
  MOVE_SELF: 0x800,
  /** Events were dropped. Every listener gets it. */
  OVERFLOW: 0x4000,
  /** The watch has ended, because its file is gone. */
  IGNORED: 0x8000,
} as const;

const MASK_ADD = 0x20000000;
const ALWAYS = IN.OVERFLOW | IN.IGNORED;
const EVENT_HEADER_BYTES = 16;

interface Watcher {
  readonly mask: number;
  readonly listener: (event: number, name: string) => void;
}

// The kernel gives one descriptor per inode, however many paths and watchers lead to it.
const watchersByDescriptor = new Map<number, Set<Watcher>>();
const events = Buffer.allocUnsafeSlow(16 * 1024);
const header = new Int32Array(events.buffer);
let instance: number | undefined;

function dispatch(fd: number): void {
  const length = readSync(fd, events, 0, events.length, null);
  for (let offset = 0; offset < length; ) {
    const descriptor = header[offset / 4] ?? 0;
    const event = header[offset / 4 + 1] ?? 0;
    const nameStart = offset + EVENT_HEADER_BYTES;
    offset = nameStart + (header[offset / 4 + 3] ?? 0);
    const name = offset > nameStart ? events.toString('utf8', nameStart, events.indexOf(0, nameStart)) : '';
    const groups = event & IN.OVERFLOW ? [...watchersByDescriptor.values()] : [watchersByDescriptor.get(descriptor)];
    if (event & IN.IGNORED) watchersByDescriptor.delete(descriptor);
    for (const group of groups) {
      for (const watcher of [...(group ?? [])]) {
        if (event & (watcher.mask | ALWAYS) && group?.has(watcher)) watcher.listener(event, name);
      }
    }
  }
}

function open(): number {
  const fd = checked(addon.inotifyInit(), 'inotify_init');
  whenReadable(fd, () => dispatch(fd));
  return fd;
}

/** Throws if the path is missing or the user's watches are used up. */
export function watchInode(path: string, mask: number, listener: Watcher['listener']): Stop {
  instance ??= open();
  const fd = instance;
  const descriptor = checked(addon.inotifyAdd(fd, path, mask | MASK_ADD), 'inotify_add_watch');
  const watcher = { mask, listener };
  const group = watchersByDescriptor.get(descriptor) ?? new Set();
  watchersByDescriptor.set(descriptor, group.add(watcher));
  return () => {
    if (group.delete(watcher) && group.size === 0 && watchersByDescriptor.delete(descriptor)) {
      addon.inotifyRemove(fd, descriptor);
    }
  };
}
