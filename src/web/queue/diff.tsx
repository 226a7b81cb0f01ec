import { useMemo, useState } from 'preact/hooks';
import type { CardRequest } from '../../protocol/cards.ts';
import type { PageDiff } from '../../protocol/page.ts';
import { call } from '../hub.ts';
import { Problem } from '../parts/empty.tsx';
import { Icon } from '../parts/icon.tsx';
import { sentence, visible } from '../parts/text.tsx';
import { useLoaded } from '../resource.ts';

const TONES: Readonly<Record<string, string>> = { '+': 'good', '-': 'alarm', '@': 'quiet', d: 'file' };

export function Diff({ text }: { text: string }) {
  const lines = useMemo(
    () =>
      visible(text)
        .split('\n')
        .map((line, index) => <span key={index} class={TONES[line.charAt(0)]}>{`${line}\n`}</span>),
    [text],
  );
  return <pre class="quote">{lines}</pre>;
}

function Changes({ request: { input } }: { request: CardRequest }) {
  const { value, error } = useLoaded(() => call<PageDiff>('page_diff', input), []);
  if (error) return <Problem>{sentence(error.message)}</Problem>;
  if (!value) return null;
  return (
    <>
      <Diff text={value.diff} />
      {value.isCut && <Problem>This is only the start of a long diff. Read the rest with git.</Problem>}
    </>
  );
}

/** For a request that names a run and a commit. */
export function RunDiff({ request }: { request: CardRequest }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <button type="button" class="unfold" aria-expanded={isOpen} onClick={() => setOpen(!isOpen)}>
        The diff
        <Icon name="down" />
      </button>
      {isOpen && <Changes request={request} />}
    </>
  );
}
