/** Wires the signs of a new agent to the roster, with a slow backstop behind them. */
import { installLocations } from '../seams/agents/install-locations.ts';
import { isInterpreter, matchProgram } from '../seams/agents/program-match.ts';
import { Births } from '../seams/process/births.ts';
import { LaunchWatch } from '../seams/process/launch-watch.ts';
import { afterShortage } from '../seams/process/shortage.ts';
import type { ProcessStat } from '../seams/process/stat.ts';
import { FollowedProcess } from './followed-process.ts';
import { Roster, type RosterOptions } from './roster.ts';

export interface Intervals {
  readonly scanMs: number;
  readonly reconcileMs: number;
}

export interface DiscoveryOptions extends Omit<RosterOptions, 'adopted'> {
  /** Hears of every process that is looked at, agent or not. */
  examined?(stat: ProcessStat): void;
}

const RECHECKS_PER_SCAN = 12;
const RECONCILES_PER_PATH_SEARCH = 12;

/** Returns once the processes that are already running have been found. */
export function startDiscovery(options: DiscoveryOptions, { scanMs, reconcileMs }: Intervals): Roster {
  const roster = new Roster({ ...options, adopted: learnExecutable });
  const births = new Births((stat) => {
    options.examined?.(stat);
    const finding = roster.examine(stat);
    // Anything less than certain may be a launcher that is about to exec the real thing.
    return finding instanceof FollowedProcess ? finding.isCertain : finding !== undefined;
  });
  const launches = new LaunchWatch(() => births.expectBirth());
  const knownPaths = options.agents.flatMap(installLocations);

  function watchKnownPaths(): void {
    for (const path of knownPaths) launches.add(path);
  }

  /** So that the next launch from an unusual place is an event too. */
  function learnExecutable({ exe, agent }: FollowedProcess): void {
    const isAgentItself = !isInterpreter(exe) && matchProgram({ comm: '', exe, argv: [exe] }, agent);
    if (isAgentItself) launches.add(exe);
  }

  watchKnownPaths();
  births.scanAll();
  afterShortage(() => births.scanAll());
  for (const [agent, adapter] of roster.adapters) {
    adapter?.watchForSessions?.({
      isFollowed: (pid) => roster.isFollowed(pid),
      claim: (stat) => void roster.examine(stat, agent),
      expectBirth: () => births.expectBirth(),
    });
  }

  // One timer, because waking costs more than the work does.
  const scansPerReconcile = Math.max(1, Math.round(reconcileMs / scanMs));
  let scans = 0;
  setInterval(() => {
    options.store.checkClock();
    births.scanNew();
    roster.recheck(RECHECKS_PER_SCAN);
    if (++scans % scansPerReconcile === 0) births.sweepTerminals();
    if (scans % (scansPerReconcile * RECONCILES_PER_PATH_SEARCH) === 0) watchKnownPaths();
  }, scanMs);
  return roster;
}
