/** The `x11` package reads only the daemon's own XAUTHORITY, and the display may have come from a hint. */
import { readSync } from 'node:fs';
import { hostname } from 'node:os';
import { attempt, withOpenFile } from '../process/files.ts';
import type { Environment } from '../process/proc.ts';

const FAMILY_LOCAL = 256;
const FAMILY_WILD = 65535;
const COOKIE = 'MIT-MAGIC-COOKIE-1';
const MAX_FILE_BYTES = 64 * 1024;

export interface Credentials {
  readonly name: string;
  /** One character a byte. */
  readonly data: string;
}

/** An entry is a family, then four strings that each start with their length: host, display, scheme and secret. */
function* entriesOf(file: Buffer) {
  for (let offset = 0; offset + 2 <= file.length; ) {
    const family = file.readUInt16BE(offset);
    const fields: string[] = [];
    for (offset += 2; fields.length < 4; ) {
      const start = offset + 2;
      if (start > file.length) return;
      offset = start + file.readUInt16BE(offset);
      if (offset > file.length) return;
      fields.push(file.toString('latin1', start, offset));
    }
    const [host, display, name, data = ''] = fields;
    yield { family, host, display, name, data };
  }
}

export function chooseCookie(file: Buffer, host: string, display: string): Credentials {
  const cookies = [...entriesOf(file)].filter(
    (entry) => entry.name === COOKIE && (!entry.display || entry.display === display),
  );
  const cookie = cookies.find(
    (entry) => entry.family === FAMILY_WILD || (entry.family === FAMILY_LOCAL && entry.host === host),
  );
  // Many servers admit their own user without one.
  return cookie ? { name: COOKIE, data: cookie.data } : { name: '', data: '' };
}

export function readCookie({ XAUTHORITY, HOME }: Environment, display: string): Credentials {
  const path = XAUTHORITY || `${HOME}/.Xauthority`;
  const file = Buffer.alloc(MAX_FILE_BYTES);
  const length = attempt(() => withOpenFile(path, (fd) => readSync(fd, file))) ?? 0;
  return chooseCookie(file.subarray(0, length), hostname(), display);
}
