import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { printable, printableJson } from '../core/text.ts';
import { loadCatalog } from '../history/pricing/catalog.ts';
import { collect } from '../history/usage/collect.ts';
import type { LogReader } from '../history/usage/logs/reader.ts';
import { LOG_READERS, logReaderFor } from '../history/usage/logs/registry.ts';
import { type Grouping, reportOf, type Selection } from '../history/usage/report.ts';
import type { Invocation } from '../protocol/command-line.ts';
import { UsageError } from '../protocol/errors.ts';
import { defaultStatePath } from '../protocol/paths.ts';
import { dayFlag } from './history/flags.ts';
import { formatReport } from './usage-view.ts';

const QUIET_MS = 500;
const REDRAW_MS = 100;
const CLEAR_LINE = '\r\x1b[K';

function selectionOf(invocation: Invocation): Selection {
  const [since, until] = [dayFlag(invocation, 'since'), dayFlag(invocation, 'until')];
  if (since && until && since > until) throw new UsageError(`--since ${since} is after --until ${until}`);
  return { by: invocation.values.by as Grouping, since, until };
}

function readersOf(agent: string | undefined): readonly LogReader[] {
  if (!agent) return LOG_READERS;
  const reader = logReaderFor(agent);
  if (reader) return [reader];
  throw new UsageError(`--agent must be one of ${LOG_READERS.map((it) => it.agent).join(', ')}, not "${agent}"`);
}

/** Shows only on a terminal, and only once the reading has proved long. */
export function progressOn(terminal: Pick<NodeJS.WriteStream, 'isTTY' | 'write'>, now = Date.now) {
  let nextAt = now() + QUIET_MS;
  let isShown = false;
  return {
    show(doneBytes: number, totalBytes: number): void {
      if (!terminal.isTTY || now() < nextAt) return;
      nextAt = now() + REDRAW_MS;
      isShown = true;
      terminal.write(`${CLEAR_LINE}Reading logs: ${Math.floor(doneBytes / 1e6)} of ${Math.ceil(totalBytes / 1e6)} MB`);
    },
    clear(): void {
      if (isShown) terminal.write(CLEAR_LINE);
    },
  };
}

export async function usage(invocation: Invocation): Promise<void> {
  const { values, switches } = invocation;
  const selection = selectionOf(invocation);
  const progress = progressOn(process.stderr);
  const { requests, unread, cacheFault } = await collect({
    readers: readersOf(values.agent),
    environment: process.env,
    cacheFolder: join(dirname(defaultStatePath()), 'usage'),
    progress: progress.show,
  });
  progress.clear();
  const report = reportOf(requests, selection, loadCatalog());
  console.log(switches.has('json') ? printableJson({ ...report, unread }, 2) : formatReport(report, homedir()));
  const warnings = unread.map((fault) => `these figures are incomplete: ${fault}`);
  if (cacheFault) warnings.push(`the next run will be no faster: ${cacheFault}`);
  for (const warning of warnings) console.error(`switchboard-ctl: ${printable(warning)}`);
  if (unread.length > 0) process.exitCode = 1;
}
