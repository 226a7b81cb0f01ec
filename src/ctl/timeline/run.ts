import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { setFlagsFromString } from 'node:v8';
import { parseDuration } from '../../core/duration.ts';
import { dayOf } from '../../history/log/days.ts';
import { loadCatalog } from '../../history/pricing/catalog.ts';
import { fullNamesFrom } from '../../history/timeline/project-names.ts';
import { readTimeline } from '../../history/timeline/timeline.ts';
import { dayWindow, rangeWindow, type Window } from '../../history/timeline/window.ts';
import { timelineJson } from '../../history/timeline/wire.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { messageOf, UsageError } from '../../protocol/errors.ts';
import { readProjects } from '../../protocol/projects-file.ts';
import { checkSettings, countFlag, dayFlag, emptinessHint, folderOf, warn } from '../history/flags.ts';

function windowOf(invocation: Invocation, now: number): Window {
  const [day, since, until] = ['day', 'since', 'until'].map((name) => dayFlag(invocation, name));
  if (!since && !until) return dayWindow(day ?? dayOf(now));
  if (day) throw new UsageError('give either --day, or --since and --until');
  if (since && until && since > until) throw new UsageError(`--since ${since} is after --until ${until}`);
  return rangeWindow(since, until);
}

function suspectCapOf({ values: { 'suspect-cap': text = '' } }: Invocation): number {
  const ms = text === '0' ? 0 : parseDuration(text);
  if (ms === undefined) throw new UsageError(`--suspect-cap needs a duration like 4h or 90m, or 0, not "${text}"`);
  return ms;
}

function writePage(path: string, page: string): void {
  try {
    if (path === '-') process.stdout.write(page);
    else writeFileSync(path, page, { mode: 0o600 });
  } catch (error) {
    throw new Error(`cannot write the page: ${messageOf(error)}`);
  }
}

export async function runTimeline(invocation: Invocation): Promise<void> {
  // A day's lines live just long enough for V8 to take them for permanent, which costs 40 MB.
  setFlagsFromString('--no-allocation-site-pretenuring');
  const { values, switches } = invocation;
  const { stdout, env } = process;
  const now = Date.now();
  const barWidth = countFlag(invocation, 'width', 1, 2000);
  const scope = { window: windowOf(invocation, now), now, suspectCapMs: suspectCapOf(invocation) };
  const reading = checkSettings();
  const query = { ...scope, catalog: loadCatalog(), withPlanWindow: switches.has('plan-window') };
  const timeline = readTimeline(folderOf(invocation), query);
  const fullNameOf = fullNamesFrom(readProjects().entries);
  const hint = timeline.lanes.length > 0 ? '' : emptinessHint(invocation, reading);

  if (values.html) writePage(values.html, (await import('./page.ts')).timelinePage(timeline, fullNameOf));
  if (switches.has('json')) {
    for (const text of timelineJson(timeline, fullNameOf)) if (!stdout.write(text)) await once(stdout, 'drain');
  } else if (values.html) {
    if (hint) warn(`the page is empty.${hint}`);
  } else {
    const isColoured = stdout.isTTY && !switches.has('no-color') && !env.NO_COLOR;
    const layout = {
      columns: stdout.columns || undefined,
      barWidth,
      palette: isColoured ? 'colour' : 'plain',
    } as const;
    stdout.write((await import('./text.ts')).timelineText(timeline, layout, hint));
  }
}
