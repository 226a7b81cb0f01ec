import { titledAgent } from '../../support/titled-agent.ts';
import { until } from '../../support/wait.ts';
import type { World } from '../../support/world.ts';
import type { Desktop } from './desktop.ts';

const SCREEN = { width: 1280, height: 720 };
const TIMEOUT_MS = 60_000;

export const CHIP_COLOURS = { working: '#a6e3a1', idle: '#f9e2af', permission: '#f38ba8' };

/** The one font that every machine has, unsmoothed, so that each pixel of a text has its exact colour. */
export function useSharpText(world: World): void {
  const sharp = '<match target="font"><edit name="antialias" mode="assign"><bool>false</bool></edit></match>';
  const fonts = '<dir>/usr/share/fonts/truetype/dejavu</dir><cachedir prefix="xdg">fontconfig</cachedir>';
  world.env.FONTCONFIG_FILE = world.write('fonts.conf', `<fontconfig>${fonts}${sharp}</fontconfig>`);
}

/** A stand-in agent in an xterm that has its project's name for a title. */
export async function agentWindow(world: World, desktop: Desktop, project: string, record: Record<string, unknown>) {
  const agent = titledAgent(world, project);
  desktop.spawn('xterm', ['-T', project, '-e', agent.script]);
  const claude = await agent.started();
  claude.record(record);
  const { id } = await desktop.window(project);
  await until(() => world.rowOf(claude.pid)?.hyprland, undefined, TIMEOUT_MS);
  return Object.assign(claude, { windowId: id });
}

/** A bar along the bottom of an X screen, known only by its pixels. */
export class BottomBar {
  readonly #desktop: Desktop;
  readonly #height: number;

  constructor(desktop: Desktop, height: number) {
    this.#desktop = desktop;
    this.#height = height;
  }

  async photograph(path: string, width = SCREEN.width): Promise<string> {
    const area = `${width}x${this.#height}+0+${SCREEN.height - this.#height}`;
    return this.#desktop.run('import', '-window', 'root', '-crop', area, '+repage', '-depth', '8', '-strip', path);
  }

  /** The columns that hold this colour, from left to right. */
  async columnsOf(colour: string): Promise<number[]> {
    const pixels = (await this.photograph('txt:-')).matchAll(new RegExp(`^(\\d+),.* ${colour}`, 'gim'));
    return [...new Set([...pixels].map(([, x]) => Number(x)))].sort((one, other) => one - other);
  }

  shows(colour: string): Promise<number[]> {
    const found = async () => {
      const columns = await this.columnsOf(colour);
      return columns.length > 0 && columns;
    };
    return until(found, () => `${colour} on the bar`, TIMEOUT_MS) as Promise<number[]>;
  }

  async loses(colour: string): Promise<void> {
    await until(async () => (await this.columnsOf(colour)).length === 0, undefined, TIMEOUT_MS);
  }

  /** Clicks the chip of this colour, at its middle or at another share of its width. */
  async click(colour: string, share = 0.5, button = 1): Promise<void> {
    const columns = await this.shows(colour);
    const [left = 0, right = 0] = [columns[0], columns.at(-1)];
    const [x, y] = [left + (right - left) * share, SCREEN.height - this.#height / 2];
    await this.#desktop.run('xdotool', 'mousemove', ...[x, y].map((n) => n.toFixed()), 'click', `${button}`);
  }
}
