import { readSettings } from '../../history/log/settings.ts';
import type { Finding } from './finding.ts';

export function historyFindings(): Finding[] {
  return readSettings().problems.map((message) => ({ subject: 'History', state: 'fault', message }));
}
