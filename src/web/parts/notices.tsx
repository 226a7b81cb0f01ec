/** What an action came to. A failure stays until it is closed. */
import { messageOf } from '../../protocol/errors.ts';
import { Cell, useCell } from '../cell.ts';
import { Icon } from './icon.tsx';
import { sentence, visible } from './text.tsx';

const SHOWN_MS = 4000;

const notice = new Cell<{ text: string; isFailure: boolean } | undefined>(undefined);
const spoken = new Cell('');

export function tell(text: string): void {
  const told = { text, isFailure: false };
  notice.set(told);
  setTimeout(() => notice.value === told && notice.set(undefined), SHOWN_MS);
}

export function complain(error: unknown, what?: string): void {
  const cause = messageOf(error);
  notice.set({ text: what ? `Couldn't ${what}: ${cause}` : sentence(cause), isFailure: true });
}

/** For screen readers alone. */
export function announce(text: string): void {
  spoken.set(text);
}

export function Notices() {
  const shown = useCell(notice);
  return (
    <div role="status">
      <span class="unseen">{useCell(spoken)}</span>
      {shown && (
        <div class="notice">
          <Icon name={shown.isFailure ? 'warning' : 'check'} />
          <span class="prose">{visible(shown.text)}</span>
          <button type="button" class="plain" aria-label="Close" onClick={() => notice.set(undefined)}>
            <Icon name="close" />
          </button>
        </div>
      )}
    </div>
  );
}
