/** Dragging with a mouse, pen or finger. A finger holds the card first, so that a swipe still scrolls. */

const HOLD_MS = 280;
const SLACK_PX = 6;
const EDGE_PX = 48;
const SCROLL_PX_PER_MS = 0.8;

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface DragHandlers {
  /** At the start, and then at every frame. Returns what to scroll if the pointer is near its edge. */
  over(point: Point): readonly (Element | null | undefined)[];
  end(isDropped: boolean): void;
}

/** From -1 at the low edge to 1 at the high one, and 0 between. */
function pull(position: number, low: number, high: number): number {
  const within = (distance: number) => Math.min(1, Math.max(0, 1 - distance / EDGE_PX));
  return within(high - position) - within(position - low);
}

export function followDrag(down: PointerEvent, { over, end }: DragHandlers): void {
  const isTouch = down.pointerType === 'touch';
  const listening = new AbortController();
  const options = { signal: listening.signal, capture: true };
  let point: Point = { x: down.clientX, y: down.clientY };
  let frame: number | undefined;

  const step = (then: number) => (now: number) => {
    const reach = SCROLL_PX_PER_MS * Math.min(50, Math.max(0, now - then));
    for (const element of over(point)) {
      if (!element) continue;
      const { left, right, top, bottom } = element.getBoundingClientRect();
      element.scrollBy(reach * pull(point.x, left, right), reach * pull(point.y, top, bottom));
    }
    frame = requestAnimationFrame(step(now));
  };
  const start = () => step(performance.now())(performance.now());
  const hold = isTouch ? setTimeout(start, HOLD_MS) : undefined;

  const finish = (isDropped: boolean) => {
    clearTimeout(hold);
    listening.abort();
    if (frame === undefined) return;
    cancelAnimationFrame(frame);
    if (isDropped) over(point);
    // Letting go over the card would also be a click on it.
    const untilNextInput = new AbortController();
    const { signal } = untilNextInput;
    addEventListener('click', (event) => event.detail > 0 && event.stopPropagation(), { capture: true, signal });
    addEventListener('pointerdown', () => untilNextInput.abort(), { capture: true, signal });
    end(isDropped);
  };

  const onMove = ({ pointerId, clientX: x, clientY: y }: PointerEvent) => {
    if (pointerId !== down.pointerId) return;
    point = { x, y };
    if (frame !== undefined || Math.hypot(x - down.clientX, y - down.clientY) < SLACK_PX) return;
    if (isTouch) finish(false);
    else start();
  };
  addEventListener('pointermove', onMove, options);
  addEventListener('pointerup', ({ pointerId }) => pointerId === down.pointerId && finish(true), options);
  addEventListener('pointercancel', () => finish(false), options);
  addEventListener('keydown', ({ key }) => key === 'Escape' && finish(false), options);
  addEventListener('contextmenu', (event) => (isTouch ? event.preventDefault() : finish(false)), options);
}
