/** How a status looks: a colour, and a glyph for those who cannot tell the colours apart. */
import type { WireSession } from '../../protocol/snapshot.ts';

export const COLOURS = { working: '#a6e3a1', idle: '#f9e2af', permission: '#f38ba8', unknown: '#6c7086' } as const;

type Tone = keyof typeof COLOURS;

/** The glyphs are one column wide, are in DejaVu Sans Mono, and have no emoji form. */
const LOOKS: Record<WireSession['status'], { tone: Tone; glyph: string }> = {
  working: { tone: 'working', glyph: '●' },
  delegating: { tone: 'working', glyph: '»' },
  idle: { tone: 'idle', glyph: '✓' },
  permission: { tone: 'permission', glyph: '!' },
  error: { tone: 'permission', glyph: '✕' },
  limited: { tone: 'unknown', glyph: '◔' },
  unknown: { tone: 'unknown', glyph: '?' },
};

const SUSPENDED_GLYPH = '‖';

/** A newer daemon may send a status that is not known here. */
function lookOf({ status }: WireSession) {
  return LOOKS[status] ?? LOOKS.unknown;
}

export function toneOf(session: WireSession): Tone {
  return lookOf(session).tone;
}

export function glyphOf(session: WireSession): string {
  return session.suspended ? SUSPENDED_GLYPH : lookOf(session).glyph;
}

export function colourOf(session: WireSession): string {
  return COLOURS[session.suspended ? 'unknown' : toneOf(session)];
}

export function classesOf(session: WireSession): string[] {
  const { status, focused, suspended, headless, remote, navigable, unseen } = session;
  const traits = {
    delegating: status === 'delegating',
    limited: status === 'limited',
    error: status === 'error',
    focused,
    suspended,
    headless,
    remote,
    unnavigable: !navigable,
    unseen,
  };
  return [toneOf(session), ...Object.entries(traits).flatMap(([name, holds]) => (holds ? name : []))];
}
