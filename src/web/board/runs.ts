/** Runs as the board shows them. */
import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { Run, RunList, RunState } from '../../protocol/cards.ts';
import type { Tone } from '../parts/status.tsx';

/** Labels, by action. */
type Controls = Readonly<Record<string, string>>;

const STOP: Controls = { run_stop: 'Stop' };
const RESUME: Controls = { run_continue: 'Continue', run_retry: 'Start again', run_reject: 'Reject' };

/** With no controls, the run is over. One to be approved or merged is decided on its card, which shows its commits. */
export const RUN_STATES: Record<RunState, readonly [Tone, string, Controls?]> = {
  starting: ['good', 'starting', STOP],
  working: ['good', 'working', STOP],
  limited: ['calm', 'at its limit', RESUME],
  unfinished: ['calm', 'unfinished', RESUME],
  failed: ['alarm', 'failed', RESUME],
  interrupted: ['alarm', 'interrupted', RESUME],
  stopped: ['quiet', 'stopped', RESUME],
  gate: ['accent', 'ready for review', {}],
  approved: ['accent', 'ready to merge', {}],
  merged: ['good', 'merged'],
  rejected: ['quiet', 'rejected'],
  retried: ['quiet', 'started again'],
};

export const Runs = createContext<RunList | undefined>(undefined);

/** Its latest. */
export function useRunOf(planId: string): Run | undefined {
  return useContext(Runs)?.runs.find((run) => run.planId === planId);
}

export function isOpen(run: Run | undefined): boolean {
  return !!run && !!RUN_STATES[run.state][2];
}
