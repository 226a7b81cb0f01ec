/** The timeline is drawn by switchboard-ctl, so that reading a long log neither holds up the hub nor swells it. */
import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { addDays, dayOf } from '../../history/log/days.ts';
import { readSettings } from '../../history/log/settings.ts';
import { messageOf } from '../../protocol/errors.ts';
import { DIST } from '../../protocol/installation.ts';
import type { PageTimeline } from '../../protocol/page.ts';

const MAX_PAGE_BYTES = 64 * 1024 * 1024;

export async function drawTimeline(day: string | undefined, days: number, signal: AbortSignal): Promise<PageTimeline> {
  const today = dayOf(Date.now());
  const last = day ?? today;
  const first = addDays(last, 1 - days);
  const args = [join(DIST, 'switchboard-ctl.js'), 'timeline', '--since', first, '--until', last, '--html', '-'];
  const { stdout } = await promisify(execFile)(process.execPath, args, { signal, maxBuffer: MAX_PAGE_BYTES }).catch(
    (error: { stderr?: string }) => {
      throw new Error(error.stderr?.trim() || messageOf(error));
    },
  );
  const html = /<main>(.*)<\/main>/s.exec(stdout)?.[1];
  return { isRecording: readSettings().settings.enabled, today, first, last, html };
}
