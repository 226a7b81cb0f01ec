/** One column. Only the cards in view are drawn, and the one that has the focus or the pointer. */
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { GAP, indexAt, type Lane } from './layout.ts';
import { PlanFace } from './plan-card.tsx';

/** Drawn beyond each edge, in rem. The scroll position is followed in steps of the same length. */
const SPARE = 16;

export function pixelsPerRem(): number {
  return Number.parseFloat(getComputedStyle(document.documentElement).fontSize);
}

interface Props {
  lane: Lane;
  /** The board's one tab stop. */
  currentId: string | undefined;
  draggedId: string | undefined;
  /** Where a dragged card would land, if in this column. */
  slot: number | undefined;
}

export function LaneView({ lane, currentId, draggedId, slot }: Props) {
  const { column, plans, tops } = lane;
  const scroller = useRef<HTMLDivElement>(null);
  const [view, setView] = useState({ from: 0, to: 0 });
  const look = () => {
    const { scrollTop = 0, clientHeight = 0 } = scroller.current ?? {};
    const step = SPARE * pixelsPerRem();
    const from = (Math.floor(scrollTop / step) - 1) * SPARE;
    const to = (Math.ceil((scrollTop + clientHeight) / step) + 1) * SPARE;
    setView((before) => (before.from === from && before.to === to ? before : { from, to }));
  };
  useLayoutEffect(() => {
    const observer = new ResizeObserver(look);
    if (scroller.current) observer.observe(scroller.current);
    look();
    return () => observer.disconnect();
  }, []);

  const [first, last] = [indexAt(lane, view.from), indexAt(lane, view.to)];
  return (
    <section
      class={`lane ${plans.length === 0 ? 'bare' : ''} ${slot === undefined ? '' : 'target'}`}
      aria-label={column.label}
    >
      <h2>
        {column.label} <span class="hint">{plans.length.toLocaleString()}</span>
      </h2>
      <div ref={scroller} class="scroller" tabIndex={-1} onScroll={look}>
        <ul style={{ height: `${tops.at(-1)}rem` }}>
          {plans.flatMap((plan, index) => {
            const { planId } = plan;
            if ((index < first || index > last) && planId !== currentId && planId !== draggedId) return [];
            const [top = 0, next = 0] = tops.slice(index, index + 2);
            return (
              <li
                key={planId}
                aria-posinset={index + 1}
                aria-setsize={plans.length}
                style={{ top: `${top}rem`, height: `${next - top - GAP}rem` }}
              >
                <button
                  type="button"
                  class={`plan ${planId === draggedId ? 'lifted' : ''} ${plan.seat?.trouble ? 'troubled' : ''}`}
                  data-plan={planId}
                  tabIndex={planId === currentId ? 0 : -1}
                  aria-describedby="board-keys"
                >
                  <PlanFace plan={plan} />
                </button>
              </li>
            );
          })}
          {slot !== undefined && <li key="slot" class="slot" style={{ top: `${tops[slot]}rem` }} />}
        </ul>
      </div>
    </section>
  );
}
