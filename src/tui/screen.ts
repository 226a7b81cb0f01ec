import blessed from 'blessed';
import { type Line, paint, span } from './line.ts';

export interface Screen {
  size(): { width: number; height: number };
  draw(lines: readonly Line[]): void;
}

const FOOTER: Line = [span('q quit', 'dim')];
const ERASE_TO_END = '\x1b[K';

/** Takes over the terminal, and gives it back however the process exits. */
export function openScreen(redraw: () => void): Screen {
  // blessed misreads current terminfo files and prints the errors. Without them it sends the standard sequences.
  const program = blessed.program({ tput: false } as unknown as blessed.Widgets.IScreenOptions);
  const colour = !process.env.NO_COLOR;
  let onScreen: string[] = [];

  function enter(): void {
    program.alternateBuffer();
    program.hideCursor();
    repaint();
  }

  function leave(): void {
    program.showCursor();
    program.normalBuffer();
  }

  function repaint(): void {
    onScreen = [];
    program.clear();
    setImmediate(redraw);
  }

  function suspend(): void {
    leave();
    process.stdin.setRawMode(false);
    // The whole job, as the terminal would do it: npm may be our parent.
    process.kill(0, 'SIGTSTP');
    process.stdin.setRawMode(true);
    enter();
  }

  program.on('keypress', (_character: string, { full }: { full: string }) => {
    if (full === 'q' || full === 'C-c') process.exit(0);
    if (full === 'C-z') suspend();
  });
  program.on('resize', repaint);
  process.prependListener('exit', leave);
  enter();

  return {
    size: () => ({ width: program.cols, height: program.rows - 1 }),
    draw(lines) {
      let frame = '';
      for (let row = 0; row < program.rows; row++) {
        const text = paint(row === program.rows - 1 ? FOOTER : (lines[row] ?? []), program.cols, colour);
        if (text === (onScreen[row] ?? '')) continue;
        onScreen[row] = text;
        // Erased first: after a full line the cursor still stands on its last character.
        frame += `\x1b[${row + 1};1H${ERASE_TO_END}${text}`;
      }
      if (frame) program.write(frame);
    },
  };
}
