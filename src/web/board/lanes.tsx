/** The columns, and moving among them and between them by pointer and by key. */
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { Plan } from '../../protocol/board.ts';
import { announce } from '../parts/notices.tsx';
import { followDrag, type Point } from './drag.ts';
import { LaneView, pixelsPerRem } from './lane.tsx';
import { allowedSlot, type Lane, type Move, moveTo, slotAt } from './layout.ts';
import { PlanFace } from './plan-card.tsx';

const PAGE = 10;
/** Columns across, and cards down. */
const STEPS: Readonly<Record<string, readonly [number, number]>> = {
  ArrowLeft: [-1, 0],
  ArrowRight: [1, 0],
  ArrowUp: [0, -1],
  ArrowDown: [0, 1],
  PageUp: [0, -PAGE],
  PageDown: [0, PAGE],
  Home: [0, Number.NEGATIVE_INFINITY],
  End: [0, Number.POSITIVE_INFINITY],
};

interface Drag {
  readonly plan: Plan;
  readonly width: number;
  readonly lane?: number;
  readonly slot?: number;
}

interface Props {
  lanes: readonly Lane[];
  onMove(move: Move): void;
  onOpen(planId: string): void;
}

function locate(lanes: readonly Lane[], planId: string | undefined) {
  for (const [across, lane] of lanes.entries()) {
    const down = lane.plans.findIndex((plan) => plan.planId === planId);
    const plan = lane.plans[down];
    if (plan) return { plan, lane, across, down };
  }
  return undefined;
}

const cardOf = ({ target }: Event) => (target as Element).closest<HTMLElement>('[data-plan]');
const nearest = ({ plans }: Lane, index: number) => plans[Math.max(0, Math.min(index, plans.length - 1))];

export function Lanes({ lanes, onMove, onOpen }: Props) {
  const root = useRef<HTMLDivElement>(null);
  const ghost = useRef<HTMLDivElement>(null);
  const latest = useRef(lanes);
  latest.current = lanes;
  const [drag, setDrag] = useState<Drag>();
  const [chosenId, choose] = useState<string>();
  const currentId = (locate(lanes, chosenId)?.plan ?? lanes.find(({ plans }) => plans[0])?.plans[0])?.planId;

  // A card that changes column is drawn anew, and the old element takes the focus with it.
  const wantsFocus = useRef(false);
  const hadFocus = root.current?.contains(document.activeElement);
  useLayoutEffect(() => {
    if (wantsFocus.current || (hadFocus && document.activeElement === document.body)) {
      const card = root.current?.querySelector<HTMLElement>('.plan[tabindex="0"]');
      card?.focus({ preventScroll: true });
      if (wantsFocus.current) card?.scrollIntoView({ block: 'nearest', inline: 'nearest' });
    }
    wantsFocus.current = false;
  });

  const onKeyDown = (event: KeyboardEvent) => {
    const [step, at] = [STEPS[event.key], locate(lanes, cardOf(event)?.dataset.plan)];
    if (!step || !at || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    const [across, down] = step;
    if (event.shiftKey) {
      const lane = lanes[at.across + across];
      const move = lane && moveTo(lane, at.plan, at.down + down + (down > 0 ? 1 : 0));
      if (!move) return;
      wantsFocus.current = true;
      onMove(move);
      announce(`${at.plan.topic} moved ${across ? `to ${lane.column.label}` : down < 0 ? 'up' : 'down'}`);
      return;
    }
    const onward = across < 0 ? lanes.slice(0, at.across).reverse() : lanes.slice(at.across + across);
    const lane = onward.find(({ plans }) => plans.length > 0);
    const next = lane && nearest(lane, at.down + down);
    if (!next || next === at.plan) return;
    wantsFocus.current = true;
    choose(next.planId);
  };

  const onPointerDown = (event: PointerEvent) => {
    const card = cardOf(event);
    const plan = locate(lanes, card?.dataset.plan)?.plan;
    if (!card || !plan || event.button !== 0 || !event.isPrimary) return;
    const { left, top, width } = card.getBoundingClientRect();
    let now: Drag | undefined;
    const over = ({ x, y }: Point) => {
      ghost.current?.style.setProperty('translate', `${left + x - event.clientX}px ${top + y - event.clientY}px`);
      const element = document.elementFromPoint(x, y)?.closest('.lane');
      const across = [...(root.current?.children ?? [])].indexOf(element as Element);
      const [lane, list] = [latest.current[across], element?.querySelector('ul')];
      const depth = (y - (list?.getBoundingClientRect().top ?? 0)) / pixelsPerRem();
      const slot = lane && allowedSlot(lane, plan, slotAt(lane, depth));
      if (now?.lane !== across || now.slot !== slot) {
        now = { plan, width, lane: across, slot };
        setDrag(now);
      }
      return [root.current, list?.parentElement];
    };
    const end = (isDropped: boolean) => {
      const lane = latest.current[now?.lane ?? -1];
      const move = isDropped && lane && moveTo(lane, plan, now?.slot ?? 0);
      setDrag(undefined);
      if (move) onMove(move);
    };
    followDrag(event, { over, end });
  };

  return (
    // biome-ignore lint/a11y/noStaticElementInteractions: it only listens for its cards, which are buttons.
    <div
      ref={root}
      class={`lanes ${drag ? 'dragging' : ''}`}
      onKeyDown={onKeyDown}
      onPointerDown={onPointerDown}
      // Must listen from before the touch began, or the browser scrolls without asking.
      onTouchMove={(event) => drag && event.cancelable && event.preventDefault()}
      onFocusIn={(event) => choose(cardOf(event)?.dataset.plan ?? chosenId)}
      onClick={(event) => {
        const planId = cardOf(event)?.dataset.plan;
        if (planId) onOpen(planId);
      }}
    >
      {lanes.map((lane, index) => (
        <LaneView
          key={lane.column.id}
          lane={lane}
          currentId={currentId}
          draggedId={drag?.plan.planId}
          slot={drag?.lane === index ? drag.slot : undefined}
        />
      ))}
      {drag && (
        <div ref={ghost} class="plan ghost" aria-hidden="true" style={{ width: `${drag.width}px` }}>
          <PlanFace plan={drag.plan} />
        </div>
      )}
    </div>
  );
}
