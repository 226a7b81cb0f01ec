import { describeSession } from '../../../src/core/label.ts';

export const NOW = new Date(2027, 0, 5, 17, 9).getTime();

export const minutesAgo = (minutes) => new Date(NOW - minutes * 60_000).toISOString();

export function sceneOf(sessions, fields = {}) {
  const rows = sessions.map((own, index) => {
    const session = {
      pid: 100 + index,
      hostname: 'desk',
      cwd: '/home/u/shop',
      tty: '',
      started_at: minutesAgo(140),
      focused: false,
      navigable: true,
      agent: 'claude',
      status: 'working',
      status_since: minutesAgo(53),
      ...own,
    };
    return { session, status: session.status, ...describeSession(session, session.cwd) };
  });
  return { connected: true, rows, now: NOW, home: '/home/u', widthPx: 1908, ...fields };
}

const OWN_TAGS = /<\/?(?:b|span)(?: (?:foreground='#[0-9a-f]{6}'|variant='smallcaps'))?>/g;

/** What Pango would show. Throws on any markup that the views do not write themselves. */
export function shown(markup) {
  const bare = markup.replace(OWN_TAGS, '').replace(/[\u2068\u2069]/g, '');
  if (/[<>]|&(?!#\d+;)/.test(bare)) throw new Error(`stray markup in ${markup}`);
  return bare.replace(/&#(\d+);/g, (_, code) => String.fromCodePoint(Number(code)));
}
