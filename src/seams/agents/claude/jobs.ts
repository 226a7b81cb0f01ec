/** A terminal can show a conversation that runs in a background process: a job. This works out which shows which. */
import { join } from 'node:path';
import { parseJsonOrNothing } from '../../../protocol/json.ts';
import { attempt, listFolder, readSmallFile } from '../../process/files.ts';
import type { SessionRecord } from './session-record.ts';

export interface Party {
  readonly config: string;
  readonly startTicks: string;
  readonly record: SessionRecord | undefined;
  /** The job that it parked or attached to, by id or name. */
  readonly wantedJob: string | undefined;
}

function isNamed({ record, config }: Party, terminal: Party): boolean {
  const names = [record?.jobId, record?.name, record?.sessionId];
  return !!record?.jobId && config === terminal.config && !!terminal.wantedJob && names.includes(terminal.wantedJob);
}

/** The journal names the terminals that have a job open, though not which job. */
function hasJobOpen({ config, startTicks }: Party): boolean {
  const journal = join(config, 'daemon/attach-journal');
  return listFolder(journal).some((name) => {
    const entry = parseJsonOrNothing(attempt(() => readSmallFile(join(journal, name))) ?? '');
    return (entry as { procStart?: unknown } | undefined)?.procStart === startTicks;
  });
}

/**
 * A terminal keeps naming its first job after the user opens another from the list. It is paired with that other
 * only if nothing else fits: one terminal has a job open that is not its own, and one watched job has no terminal.
 */
export function jobShownBy<Peer extends Party>(terminal: Party, peers: readonly Peer[]): Peer | undefined {
  if (!terminal.wantedJob) return undefined;
  const local = peers.filter(({ config }) => config === terminal.config);
  const watched = local.filter(({ record }) => record?.jobId && !record.unwatched && !record.spare);
  const strays = watched.filter((job) => !local.some((other) => isNamed(job, other)));
  const own = local.find((job) => isNamed(job, terminal));
  if (strays.length !== 1) return own;
  const wanderers = local.filter(
    (other) => other.wantedJob && !watched.some((job) => isNamed(job, other)) && hasJobOpen(other),
  );
  return wanderers.length === 1 && wanderers[0] === terminal ? strays[0] : own;
}
