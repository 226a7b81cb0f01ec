/** A button that takes a click only once it has stood still, so a click meant for one card never lands on another. */
import type { ComponentChildren } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const SETTLING_MS = 700;

interface Watched {
  place: string;
  moved(): void;
}

const watched = new Map<Element, Watched>();

/** Coming out from under a notice is a move too. */
function placeOf(element: Element): string {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const cover = document.querySelector('.notice')?.getBoundingClientRect();
  const isCovered = !!cover && cover.left < right && left < cover.right && cover.top < bottom && top < cover.bottom;
  return `${Math.round(left)} ${Math.round(top)} ${isCovered}`;
}

function survey(isUsersDoing: boolean): void {
  for (const [element, button] of watched) {
    const before = button.place;
    button.place = placeOf(element);
    if (button.place !== before && !isUsersDoing) button.moved();
  }
}

// This runs before the scroll event that a shrinking page causes, so only the user's own scrolling goes unpunished.
const changes = new MutationObserver(() => survey(false));
addEventListener('scroll', () => survey(true), { capture: true, passive: true });
addEventListener('resize', () => survey(false));

interface Props {
  class?: string;
  isOff?: boolean;
  onPress(): void;
  children: ComponentChildren;
}

export function SteadyButton({ class: kind = '', isOff = false, onPress, children }: Props) {
  const element = useRef<HTMLButtonElement>(null);
  const [isDrawnSteady, drawSteady] = useState(false);
  const { current: state } = useRef({ isSteady: false, wasSteadyAtTouch: false });

  useLayoutEffect(() => {
    const button = element.current;
    if (!button) return;
    let timer: ReturnType<typeof setTimeout>;
    const moved = () => {
      Object.assign(state, { isSteady: false, wasSteadyAtTouch: false });
      drawSteady(false);
      clearTimeout(timer);
      timer = setTimeout(() => {
        state.isSteady = true;
        drawSteady(true);
      }, SETTLING_MS);
    };
    moved();
    watched.set(button, { place: placeOf(button), moved });
    changes.observe(document.body, { childList: true, characterData: true, subtree: true });
    return () => {
      clearTimeout(timer);
      watched.delete(button);
      if (watched.size === 0) changes.disconnect();
    };
  }, []);

  return (
    <button
      ref={element}
      type="button"
      class={kind}
      aria-disabled={isOff || !isDrawnSteady}
      onPointerDown={() => {
        state.wasSteadyAtTouch = state.isSteady;
      }}
      onClick={({ detail: clicks }) => {
        // A key counts no clicks. The second of a double click was aimed at whatever the first was.
        const isMeant = clicks === 0 ? state.isSteady : clicks === 1 && state.wasSteadyAtTouch;
        if (isMeant && !isOff) onPress();
      }}
    >
      {children}
    </button>
  );
}
