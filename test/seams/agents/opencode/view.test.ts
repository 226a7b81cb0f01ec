import { expect, test } from 'vitest';
import { viewOf } from '../../../../integrations/opencode/view.ts';

const SESSIONS = { root: { id: 'root' }, child: { id: 'child', parentID: 'root' }, orphan: { parentID: 'gone' } };

test.for([
  [undefined, 'none'],
  ['dummy', 'none'],
  ['orphan', 'none'],
  ['root', { info: { id: 'root' } }],
  ['child', { info: { id: 'root' } }],
])('the page of %s shows %j', ([sessionID, view]) => {
  const session = { get: (id) => SESSIONS[id], messages: () => [] };
  expect(viewOf({ route: { current: { params: { sessionID } } }, state: { session, provider: [] } })).toEqual(view);
});
