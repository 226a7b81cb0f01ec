import { I3Connection } from './i3-ipc.ts';
import { findInRuntime, findPath, ownSockets } from './places.ts';
import type { Backend } from './window-manager.ts';

export const sway: Backend = {
  name: 'sway',
  variables: ['SWAYSOCK'],
  locate: (environment, lookout) => [
    ...ownSockets('named', findPath(lookout, environment.SWAYSOCK)),
    ...ownSockets('found', findInRuntime(lookout, environment, '.', /^sway-ipc\..*\.sock$/)),
  ],
  connect: (link) => I3Connection.open(link, 'sway'),
};
