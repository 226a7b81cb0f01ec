/** A status is always a shape and a word as well as a colour. */
import type { WireSession } from '../../protocol/snapshot.ts';
import { Icon, type IconName } from './icon.tsx';

export type Tone = 'good' | 'calm' | 'alarm' | 'quiet' | 'accent';
export type State = WireSession['status'] | 'suspended' | 'gone';

const LOOKS: Record<State, readonly [Tone, IconName, string]> = {
  working: ['good', 'working', 'working'],
  delegating: ['good', 'delegating', 'delegating'],
  idle: ['calm', 'idle', 'idle'],
  permission: ['alarm', 'asking', 'needs you'],
  error: ['alarm', 'warning', 'error'],
  limited: ['quiet', 'clock', 'limited'],
  suspended: ['quiet', 'paused', 'suspended'],
  unknown: ['quiet', 'unknown', 'unknown'],
  gone: ['alarm', 'close', 'gone'],
};

export function Badge({ tone, icon, children }: { tone: Tone; icon?: IconName; children: string }) {
  return (
    <span class={`badge ${tone}`}>
      {icon && <Icon name={icon} />}
      {children}
    </span>
  );
}

export function Status({ state }: { state: State }) {
  const [tone, icon, word] = LOOKS[state] ?? LOOKS.unknown;
  return (
    <Badge tone={tone} icon={icon}>
      {word}
    </Badge>
  );
}
