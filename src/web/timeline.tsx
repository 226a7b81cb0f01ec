/** The same drawing as `switchboard-ctl timeline --html`, with its style kept apart in a shadow root. */
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { PAGE_STYLE } from '../ctl/timeline/page-style.ts';
import type { PageTimeline } from '../protocol/page.ts';
import { call } from './hub.ts';
import { Empty, Problem } from './parts/empty.tsx';
import { Icon } from './parts/icon.tsx';
import { useLoaded } from './resource.ts';

declare const trustedTypes:
  | { createPolicy(name: string, rules: { createHTML(html: string): string }): { createHTML(html: string): string } }
  | undefined;

const SPANS = { Day: 1, Week: 7 } as const;

/** The only markup that the page is allowed to parse. The hub has escaped every name in it. */
const asIs = { createHTML: (html: string) => html };
const policy = typeof trustedTypes === 'undefined' ? asIs : trustedTypes.createPolicy('timeline', asIs);

function Drawing({ html }: { html: string }) {
  const host = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    if (!host.current) return;
    const root = host.current.shadowRoot ?? host.current.attachShadow({ mode: 'open' });
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(PAGE_STYLE);
    root.adoptedStyleSheets = [sheet];
    root.innerHTML = policy.createHTML(html);
  }, [html]);
  return <div ref={host} class="drawing" />;
}

function Content({ timeline: { html, isRecording } }: { timeline: PageTimeline }) {
  const howToRecord = (
    <>
      Run <code>switchboard-ctl history enable</code> to record when each agent works and waits. The log stays on that
      machine, and holds no prompts or replies.
    </>
  );
  if (html) {
    return (
      <>
        {!isRecording && <p class="hint">History is off. {howToRecord}</p>}
        <Drawing html={html} />
      </>
    );
  }
  return (
    <Empty icon="timeline" title={isRecording ? 'No sessions were recorded then' : 'History is off'}>
      {isRecording ? 'Try another day, or the whole week.' : howToRecord}
    </Empty>
  );
}

export function Timeline() {
  const [day, setDay] = useState<string>();
  const [days, setDays] = useState<number>(SPANS.Day);
  const { value, error, reload } = useLoaded(() => call<PageTimeline>('page_timeline', { day, days }), [day, days]);
  const last = day ?? value?.today;
  const show = (wanted: string) => setDay(wanted && value && wanted < value.today ? wanted : undefined);
  const step = (count: number) => last && show(new Date(Date.parse(last) + count * 86_400_000).toJSON().slice(0, 10));
  return (
    <div class="timeline">
      <div class="toolbar">
        <h1>Timeline</h1>
        <div class="group">
          <button type="button" aria-label="Earlier" onClick={() => step(-days)}>
            <Icon name="left" />
          </button>
          <input
            type="date"
            aria-label={days > 1 ? 'Last day' : 'Day'}
            value={last}
            max={value?.today}
            onChange={(event) => show(event.currentTarget.value)}
          />
          <button type="button" aria-label="Later" aria-disabled={!day} onClick={() => step(days)}>
            <Icon name="right" />
          </button>
        </div>
        <div class="group">
          {Object.entries(SPANS).map(([label, count]) => (
            <button key={label} type="button" aria-pressed={count === days} onClick={() => setDays(count)}>
              {label}
            </button>
          ))}
        </div>
        <button type="button" onClick={reload}>
          Refresh
        </button>
      </div>
      {error ? <Problem>{error.message}</Problem> : value && <Content timeline={value} />}
    </div>
  );
}
