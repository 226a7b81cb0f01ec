// Runs on the user's machine: keeps the packed native files if they work here, and compiles them if not.
import { spawnSync } from 'node:child_process';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { addonPath, compileNative, relayPath, reportingFailure, root } from './native.mjs';

function packedFilesWork() {
  const addon = spawnSync(process.execPath, ['-e', 'require(process.argv[1])', addonPath]);
  const relay = spawnSync(relayPath, ['--socket=/dev/null', 'hook', 'probe']);
  return addon.status === 0 && relay.status === 0;
}

const isCheckout = existsSync(join(root, 'src'));
if (!isCheckout && !packedFilesWork()) await reportingFailure(compileNative);
