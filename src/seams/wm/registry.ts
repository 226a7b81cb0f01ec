import { hyprland } from './hyprland.ts';
import { i3 } from './i3.ts';
import { niri } from './niri.ts';
import { sway } from './sway.ts';
import type { Backend } from './window-manager.ts';
import { x11 } from './x11.ts';

export const BACKENDS: readonly Backend[] = [hyprland, sway, i3, niri, x11];
