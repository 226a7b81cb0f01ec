import { once } from 'node:events';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'jsonc-parser';
import { compile } from '../../../scripts/native.mjs';
import { attempt } from '../../../src/seams/process/files.ts';
import { readStat } from '../../../src/seams/process/proc.ts';
import { StandInClaude } from '../../support/stand-in-claude.ts';
import { test as base } from '../../support/test.ts';
import { ROOT } from '../../support/tools.ts';
import { until } from '../../support/wait.ts';

export const shippedConfig = (name) => parse(readFileSync(join(ROOT, 'waybar', name), 'utf8'));

/** The broker's surroundings, with a stand-in for Waybar. */
class Rig {
  constructor(world) {
    this.world = world;
    this.marker = world.env.SWITCHBOARD_WAYBAR_MARKER = join(world.home, 'not-yet/hidden');
    compile('test/bars/display/stand-in-waybar.c', join(world.bin, 'waybar'));
  }

  file(name) {
    return join(this.world.env.XDG_RUNTIME_DIR, 'switchboard', name);
  }

  json(name) {
    return attempt(() => JSON.parse(readFileSync(this.file(name), 'utf8')));
  }

  until(probe) {
    return until(probe, () => JSON.stringify([this.events(), this.json('display.json')]), 20_000);
  }

  untilClass(name, wanted) {
    return this.until(() => this.json(name)?.class.includes(wanted));
  }

  async serve(...command) {
    const child = this.world.spawn('switchboard-ctl', command.length > 0 ? command : ['display', 'serve']);
    const closed = once(child, 'exit');
    await this.until(() => this.json('display.json')?.publisher_pid === child.pid);
    return {
      stop(signal = 'SIGTERM') {
        child.kill(signal);
        return closed;
      },
    };
  }

  async agent(folder = 'project') {
    const claude = await StandInClaude.launch(this.world, { folder });
    claude.prompted();
    await this.world.row(claude.pid, { status: 'working' });
    return claude;
  }

  events() {
    const path = join(this.world.home, 'waybar.log');
    const lines = existsSync(path) ? readFileSync(path, 'utf8').split('\n').slice(0, -1) : [];
    return lines
      .map((line) => line.split(' '))
      .map(([pid, kind, detail, config]) => ({ pid: Number(pid), kind, detail, config }));
  }

  starts() {
    return this.events().filter(({ kind }) => kind === 'started');
  }

  signals(pid) {
    return this.events().flatMap((event) => (event.pid === pid && event.kind === 'signal' ? Number(event.detail) : []));
  }

  /** Waits for the nth Waybar to start, and gives its pid. */
  async bar(nth = 1) {
    return (await this.until(() => this.starts()[nth - 1])).pid;
  }

  /** A Waybar that the desktop started. */
  desktopBar() {
    const nth = this.starts().length + 1;
    this.world.spawn('waybar');
    return this.bar(nth);
  }

  /** As the config of an existing user does it. */
  reportReady(pid, name = 'bottom-waybar.ready', started = readStat(pid).startTicks) {
    writeFileSync(this.file(name), `${pid} ${started}\n`);
  }
}

export const test = base.extend({ rig: ({ world, daemon: _ }, use) => use(new Rig(world)) });

export const isRunning = (pid) => readStat(pid)?.exited === false;

/** What a program prints, as parsed lines. */
export function jsonLines(child) {
  let text = '';
  child.stdout.setEncoding('utf8').on('data', (chunk) => {
    text += chunk;
  });
  return () =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
}
