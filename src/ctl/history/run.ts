import { rmSync } from 'node:fs';
import { printable, printableJson } from '../../core/text.ts';
import { listDays, totalBytes } from '../../history/log/days.ts';
import { readEvents } from '../../history/log/reader.ts';
import type { Invocation } from '../../protocol/command-line.ts';
import { UsageError } from '../../protocol/errors.ts';
import { checkSettings, dayFlag, folderOf } from './flags.ts';
import { tail } from './tail.ts';

function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 2 ** 20 ? `${(bytes / 1024).toFixed(1)} KiB` : `${(bytes / 2 ** 20).toFixed(1)} MiB`;
}

function stat(invocation: Invocation): void {
  const dir = folderOf(invocation);
  const { settings, problems } = checkSettings();
  const { enabled, detail, retainDays, maxBytes } = settings;
  const files = listDays(dir);
  let [events, damaged] = [0, 0];
  for (const { path } of files) damaged += readEvents(path, () => events++);
  const [first, last, bytes] = [files[0]?.day, files.at(-1)?.day, totalBytes(files)];
  if (invocation.switches.has('json')) {
    const limits = { retain_days: retainDays, max_bytes: maxBytes };
    const contents = { files: files.length, first_day: first, last_day: last, bytes, events, damaged_lines: damaged };
    console.log(printableJson({ dir, enabled, detail, ...limits, ...contents, problems }, 2));
    return;
  }
  const lines = [
    `history  ${enabled ? `on, with ${detail} detail` : 'off'}`,
    `folder   ${dir}`,
    `days     ${files.length}${first ? ` (${first} to ${last})` : ''}`,
    `events   ${events}${damaged ? `, and ${damaged} damaged line(s)` : ''}`,
    `size     ${formatBytes(bytes)}`,
    `keeps    ${retainDays ? `${retainDays} days` : 'any age'}, ${maxBytes ? `up to ${formatBytes(maxBytes)}` : 'any size'}`,
  ];
  console.log(lines.map(printable).join('\n'));
}

function purge(invocation: Invocation): void {
  const before = dayFlag(invocation, 'before');
  if (invocation.switches.has('all') === (before !== undefined)) {
    throw new UsageError('purge needs either --before DAY or --all');
  }
  const files = listDays(folderOf(invocation)).filter(({ day }) => !before || day < before);
  for (const { path } of files) rmSync(path, { force: true });
  console.log(`removed ${files.length} day file(s), ${formatBytes(totalBytes(files))}`);
}

async function setEnabled(invocation: Invocation, enabled: boolean): Promise<void> {
  await (await import('./switch.ts')).setEnabled(invocation, enabled);
}

/** Each with the flags that it takes: `purge --all --day D` must not read as one day and delete them all. */
const ACTIONS = new Map<string, { flags: string[]; run(invocation: Invocation): void | Promise<void> }>([
  ['enable', { flags: ['detail'], run: (invocation) => setEnabled(invocation, true) }],
  ['disable', { flags: [], run: (invocation) => setEnabled(invocation, false) }],
  ['path', { flags: ['dir'], run: (invocation) => console.log(printable(folderOf(invocation))) }],
  ['tail', { flags: ['dir', 'day', 'n'], run: tail }],
  ['stat', { flags: ['dir'], run: stat }],
  ['purge', { flags: ['dir', 'before', 'all'], run: purge }],
]);

export async function runHistory(invocation: Invocation): Promise<void> {
  const { operands, values, switches } = invocation;
  const [name = ''] = operands;
  const action = ACTIONS.get(name);
  if (!action) throw new UsageError(`unknown action "${name}"; use ${[...ACTIONS.keys()].join(', ')}`);
  const stray = [...ACTIONS.values()]
    .flatMap(({ flags }) => flags)
    .find((flag) => (values[flag] || switches.has(flag)) && !action.flags.includes(flag));
  if (stray) throw new UsageError(`history ${name} does not take --${stray}`);
  await action.run(invocation);
}
