/** `setup --service`: the units' files, and the service manager's part. */
import { type Invocation, socketPathOf } from '../../protocol/command-line.ts';
import { messageOf } from '../../protocol/errors.ts';
import { unitPath } from '../../protocol/paths.ts';
import { attempt } from '../../seams/process/files.ts';
import { failIfUntouched, say, shortPath, shouldApply } from './dialogue.ts';
import { type RunningDaemon, runningDaemon } from './running-daemon.ts';
import { DAEMON_UNIT, type FilePlan, planServiceFiles, RENDERER_UNITS, UNITS } from './service-files.ts';
import { systemctl, systemctlLine, unitState } from './systemctl.ts';

type Call = readonly string[];

/** The calls to systemctl that go before and after the files change, and what to tell the user at the end. */
interface Steps {
  readonly before: readonly Call[];
  readonly after: readonly Call[];
  readonly outcome: string;
}

const RELOAD = ['daemon-reload'];
const NEXT_STEP = `To add a bar: ${systemctlLine(['enable', '--now', 'switchboard-waybar'])} (or switchboard-polybar)`;

function planOf(unit: string, files: readonly FilePlan[]): FilePlan | undefined {
  return files.find(({ path }) => path === unitPath(unit));
}

function removalSteps(files: readonly FilePlan[]): Steps {
  const units = UNITS.filter((unit) => planOf(unit, files)?.change);
  return {
    before: units.length > 0 ? [['disable', '--now', ...units]] : [],
    after: units.length > 0 ? [RELOAD] : [],
    outcome: 'Removed. Your drop-ins stay.',
  };
}

function installSteps(files: readonly FilePlan[], daemon: RunningDaemon | undefined): Steps {
  const state = attempt(() => unitState(DAEMON_UNIT));
  const isChanged = files.some(({ change }) => change);
  const reload = isChanged || state?.needsReload ? [RELOAD] : [];
  if (planOf(DAEMON_UNIT, files)?.obstacle) return { before: [], after: reload, outcome: 'The rest is installed.' };

  // It holds the lock, so the service's daemon would only fail.
  const isStartedByHand = daemon && !state?.isActive;
  const shouldRestart = !isStartedByHand && (isChanged || !state?.isActive || daemon?.mismatch !== undefined);
  const after = [
    ...reload,
    !state?.isEnabled && ['enable', DAEMON_UNIT],
    // After too many failures, systemd refuses a start.
    shouldRestart && state?.trouble !== undefined && ['reset-failed', DAEMON_UNIT],
    shouldRestart && ['restart', DAEMON_UNIT],
    shouldRestart && state?.isActive === true && ['try-restart', ...RENDERER_UNITS],
  ];
  const byHand = `A daemon that was started by hand is still running${daemon?.pid ? ` (pid ${daemon.pid})` : ''}.`;
  const now = isStartedByHand ? `${byHand} End it, then: ${systemctlLine(['start', 'switchboard'])}` : NEXT_STEP;
  return {
    before: [],
    after: after.filter((call) => call !== false),
    outcome: `Done. The daemon starts when you log in.\n${now}`,
  };
}

/** Stops at the first that fails. Returns what is then left to the user. */
function runAll(calls: readonly Call[]): string | undefined {
  for (const [index, call] of calls.entries()) {
    try {
      systemctl(call);
    } catch (error) {
      return [`${messageOf(error)}. Still to run:`, ...calls.slice(index).map(systemctlLine)].join('\n  ');
    }
  }
  return undefined;
}

function apply(files: readonly FilePlan[], { before, after, outcome }: Steps): void {
  // The files change even with no manager to ask, as in a container or under `su`.
  const leftBefore = runAll(before);
  for (const file of files) file.apply();
  const left = leftBefore ?? runAll(after);
  say(left ?? outcome);
  if (left) throw new Error('the files are changed, but systemd has not followed');
}

export async function setupService(invocation: Invocation): Promise<void> {
  const isRemoval = invocation.switches.has('remove');
  const files = planServiceFiles(isRemoval);
  const steps = isRemoval
    ? removalSteps(files)
    : installSteps(files, await runningDaemon(socketPathOf(invocation)).catch(() => undefined));

  const blocked = files.filter(({ obstacle }) => obstacle);
  for (const { path, obstacle } of blocked) say(`${shortPath(path)} is left untouched: ${obstacle}.`);
  if (blocked.length > 0 && !isRemoval) {
    say('Move it away and run this again. Settings of your own belong in a drop-in: systemctl --user edit UNIT', '  ');
  }
  const changes = [
    ...steps.before.map((call) => `$ ${systemctlLine(call)}`),
    ...files.flatMap(({ change, path }) => (change ? `${change} ${shortPath(path)}` : [])),
    ...steps.after.map((call) => `$ ${systemctlLine(call)}`),
  ];
  for (const change of changes) say(change, '  ');
  if (await shouldApply(changes.length, invocation.switches)) apply(files, steps);
  failIfUntouched(blocked.length);
}
