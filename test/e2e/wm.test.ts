import { describe } from 'vitest';
import { conformsAsWindowManager } from '../support/wm-conformance.ts';
import { DesktopStage } from './support/desktop-stage.ts';

describe.for(['sway', 'i3', 'openbox'])('%s', (kind) => {
  conformsAsWindowManager((world) => new DesktopStage(world, kind));
});
