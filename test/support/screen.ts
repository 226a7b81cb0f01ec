import xterm from '@xterm/headless';
import type { Terminal } from './terminal.ts';
import { until } from './wait.ts';

/** What a person would see in the terminal. */
export class EmulatedScreen {
  readonly #emulator: xterm.Terminal;

  constructor(terminal: Terminal, cols = 100, rows = 24) {
    this.#emulator = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    terminal.process.stdout.on('data', (text) => this.#emulator.write(text));
  }

  get isAlternate(): boolean {
    return this.#emulator.buffer.active.type === 'alternate';
  }

  lines(): string[] {
    const { active } = this.#emulator.buffer;
    return Array.from({ length: active.length }, (_, row) => active.getLine(row)?.translateToString(true) ?? '');
  }

  text(): string {
    return this.lines().join('\n');
  }

  /** The palette index of the text's first cell, or -1 for the default colour. */
  colourOf(text: string): number | undefined {
    const row = this.lines().findIndex((line) => line.includes(text));
    return this.#emulator.buffer.active
      .getLine(row)
      ?.getCell(this.lines()[row]?.indexOf(text) ?? 0)
      ?.getFgColor();
  }

  async shows(pattern: RegExp, timeoutMs?: number): Promise<void> {
    await until(
      () => pattern.test(this.text()),
      () => `${pattern} on:\n${this.text()}`,
      timeoutMs,
    );
  }
}
