import { useContext } from 'preact/hooks';
import { clockTime } from '../../tui/status.ts';
import { call } from '../hub.ts';
import { hubTime } from '../parts/age.tsx';
import { complain } from '../parts/notices.tsx';
import { Badge } from '../parts/status.tsx';
import { Runs } from './runs.ts';

export function AutopilotNote({ workspaceRoot }: { workspaceRoot: string }) {
  const autopilot = useContext(Runs)?.autopilot.find((setting) => setting.workspaceRoot === workspaceRoot);
  if (!autopilot) return null;
  const { until, launched, maxRuns } = autopilot;
  const turnOff = () =>
    call('autopilot_set', { on: false, workspaceRoot }).catch((error) => complain(error, 'turn autopilot off'));
  return (
    <p class="buttons">
      <Badge tone="accent" icon="play">
        autopilot
      </Badge>
      <span class="hint">{`On until ${clockTime(until, hubTime())}; ${launched} of ${maxRuns} runs launched`}</span>
      <button type="button" onClick={turnOff}>
        Turn off
      </button>
    </p>
  );
}
