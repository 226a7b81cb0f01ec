/** Outlines on a 16 by 16 grid. */
const CIRCLE = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2';
const PATHS = {
  working: 'M1.5 8h2.7l2-4.5 3.6 9 2-4.5h2.7',
  delegating: 'M8 2v5M3 14v-3a3 3 0 0 1 3-3h4a3 3 0 0 1 3 3v3M8 7v7',
  idle: `${CIRCLE}M5.5 8.2l1.8 1.8 3.2-3.7`,
  asking: `${CIRCLE}M8 5v3.4M8 11v.01`,
  warning: 'M8 2l6.5 11.5h-13zM8 6.5v3M8 11.6v.01',
  clock: `${CIRCLE}M8 5v3.2l2 1.3`,
  paused: 'M5.5 3.5v9M10.5 3.5v9',
  unknown: CIRCLE,
  check: 'M3 8.5l3.3 3.3L13 4.5',
  close: 'M4 4l8 8M12 4l-8 8',
  plus: 'M8 3v10M3 8h10',
  down: 'M4 6l4 4 4-4',
  left: 'M10 4L6 8l4 4',
  right: 'M6 4l4 4-4 4',
  jump: 'M5 11l6-6M6 5h5v5',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9M10.5 10.5l3 3',
  board: 'M2 2.5h3v11H2zM6.5 2.5h3v6h-3zM11 2.5h3V11h-3z',
  timeline: 'M2 4h7M5 8h9M3.5 12h6',
  branch: 'M4.5 2v12M11.5 3v1.5c0 4-7 2-7 6.5',
  star: 'M8 2l1.8 3.9 4.2.5-3.1 2.9.8 4.2L8 11.4l-3.7 2.1.8-4.2L2 6.4l4.2-.5z',
  play: 'M5 3l8 5-8 5z',
  card: 'M2.5 3.5h11v9h-11zM5 6.5h6M5 9.5h3',
  lock: 'M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5',
} as const;

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
