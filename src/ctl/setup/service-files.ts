/** The files that `setup --service` installs, and what it would do to each. Making a plan changes nothing. */
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../protocol/errors.ts';
import { HUB_UNIT } from '../../protocol/hub-client.ts';
import { DIST, packagedText } from '../../protocol/installation.ts';
import { configHome, stateFolder, unitPath } from '../../protocol/paths.ts';
import { pathFolders } from '../../seams/agents/install-locations.ts';
import { launcherScript, whereabouts } from './launcher.ts';
import { checkWritable, readUserFile, writeUserFile } from './user-file.ts';

export const DAEMON_UNIT = 'switchboard.service';
export const RENDERER_UNITS = ['switchboard-waybar.service', 'switchboard-polybar.service'];
export const UNITS = [DAEMON_UNIT, HUB_UNIT, ...RENDERER_UNITS];

export interface FilePlan {
  readonly path: string;
  readonly change?: '+' | '~' | '-';
  /** Why the file must be left alone. */
  readonly obstacle?: string;
  apply(): void;
}

export const launcherPath = () => join(stateFolder(), 'launch');

/** The first line holds a digest of the rest, which tells an older version's file from one that the user edited. */
function stamped(body: string): string {
  const digest = createHash('sha256').update(body).digest('hex').slice(0, 12);
  return `# Installed by switchboard-ctl setup --service (${digest})\n${body}`;
}

function isAsInstalled(text: string): boolean {
  return text === stamped(text.slice(text.indexOf('\n') + 1));
}

/** One argument of an Exec line, where `%` starts a specifier and `$` a variable. */
export function execArgument(text: string): string {
  const hex = (character: string) => `\\x${character.charCodeAt(0).toString(16).padStart(2, '0')}`;
  return `"${text.replace(/[%$]/g, '$&$&').replace(/["\\]|[^ -~\u0080-\uffff]/g, hex)}"`;
}

function unitText(shipped: string, isCheckout: boolean): string {
  const text = shipped.replace('/usr/bin/env', () => `/bin/sh ${execArgument(launcherPath())}`);
  // Only npm's links drop the extension.
  return isCheckout ? text.replace(/^Environment=SWITCHBOARD_(BIN|HUB|POLYBAR)=.*/m, '$&.js') : text;
}

/** `body` is nothing for a removal. `shipped` is the text that a copy made by hand has. */
function planFile(path: string, body: string | undefined, shipped?: string): FilePlan {
  const unchanged = { path, apply() {} };
  try {
    const [current, wanted] = [readUserFile(path), body && stamped(body)];
    if (current === wanted) return unchanged;
    if (current !== undefined && current !== shipped && !isAsInstalled(current)) {
      throw new Error('setup did not write it, or it has been edited');
    }
    checkWritable(path);
    const change = wanted === undefined ? '-' : current === undefined ? '+' : '~';
    return { path, change, apply: () => writeUserFile(path, current, wanted) };
  } catch (error) {
    return { ...unchanged, obstacle: messageOf(error) };
  }
}

/** The Polybar unit needs this file, which is the user's to edit: once they have, it is none of setup's business. */
function planPolybarConfig(isRemoval: boolean): FilePlan[] {
  if (!isRemoval && !pathFolders().some((folder) => existsSync(join(folder, 'polybar')))) return [];
  const body = isRemoval ? undefined : packagedText('integrations/polybar/switchboard.ini');
  const plan = planFile(join(configHome(), 'polybar/switchboard.ini'), body);
  return plan.obstacle ? [] : [plan];
}

export function planServiceFiles(isRemoval: boolean): FilePlan[] {
  const place = whereabouts();
  const units = UNITS.map((unit) => {
    const shipped = packagedText(`systemd/${unit}`);
    return planFile(unitPath(unit), isRemoval ? undefined : unitText(shipped, place.programs === DIST), shipped);
  });
  const launcher = planFile(launcherPath(), isRemoval ? undefined : launcherScript(place));
  // A unit that stays may still start through it.
  const keepsLauncher = isRemoval && units.some(({ obstacle }) => obstacle);
  return [...(keepsLauncher ? [] : [launcher]), ...units, ...planPolybarConfig(isRemoval)];
}
