import { existsSync, readdirSync, readFileSync, renameSync } from 'node:fs';
import { onTestFinished } from 'vitest';
import { until } from '../../support/wait.ts';
import { startBus } from './bus.ts';
import { Desktop } from './desktop.ts';

const SERVICE = 'org.freedesktop.Notifications';
const TIMEOUT_MS = 30_000;

/** A real desktop with a private bus. `start` puts a notification server on it. */
export class NotificationDesk {
  world;
  desktop;
  bus;
  server;

  static async open(world, kind = 'i3', busAddress = undefined) {
    const desk = new NotificationDesk();
    desk.world = world;
    desk.bus = await startBus(world, busAddress);
    desk.desktop = await Desktop.start(world, kind);
    desk.desktop.env.DBUS_SESSION_BUS_ADDRESS = desk.bus.address;
    onTestFinished(() => desk.desktop.stop());
    return desk;
  }

  async start(command, ...args) {
    this.server = this.desktop.spawn(command, args);
    await until(
      async () => (await this.askBus('NameHasOwner', `string:${SERVICE}`)).includes('true'),
      undefined,
      TIMEOUT_MS,
    );
  }

  askBus(method, ...args) {
    const bus = ['--dest=org.freedesktop.DBus', '/', `org.freedesktop.DBus.${method}`];
    return this.desktop.run('dbus-send', '--print-reply=literal', ...bus, ...args);
  }

  /** Its script records what it displays, and its menu picks what `press` asks for. */
  startDunst(markup = 'full') {
    const { world } = this;
    const [record, choice, menu] = ['displayed', 'choice', 'menu'].map((name) => world.path(`dunst/${name}`));
    const ids = world.folder('dunst/ids');
    const script = world.write(
      'dunst/script',
      `#!/bin/sh\nprintf '%s\\n%s\\0' "$2" "$3" >>${record}\ntouch ${ids}/$DUNST_ID\n`,
      0o755,
    );
    const dmenu = world.write(
      'dunst/dmenu',
      `#!/bin/sh\ncat >${menu}.new\nmv ${choice} ${choice}.taken || exit\ngrep -f ${choice}.taken ${menu}.new\nmv ${menu}.new ${menu}\n`,
      0o755,
    );
    const config = `[global]\nmarkup = ${markup}\ndmenu = ${dmenu}\n[record]\nsummary = "*"\nscript = ${script}\n`;
    return this.start('dunst', '-config', world.write('dunst/dunstrc', config));
  }

  /** All that dunst has displayed so far, each as its title and body. */
  displayed() {
    const record = this.world.path('dunst/displayed');
    return existsSync(record) ? readFileSync(record, 'utf8').split('\0').slice(0, -1) : [];
  }

  /** How many notifications there have been. One that is reworded counts once. */
  async hasHad(count) {
    const had = () => readdirSync(this.world.folder('dunst/ids')).length;
    await until(
      () => had() === count,
      () => JSON.stringify(this.displayed()),
    );
  }

  shows(pattern, times = 1) {
    const matching = () => this.displayed().filter((text) => pattern.test(text))[times - 1];
    return until(matching, () => `${pattern} in ${JSON.stringify(this.displayed())}`, TIMEOUT_MS);
  }

  async hasOpen(count) {
    const isSo = async () => Number(await this.desktop.run('dunstctl', 'count', 'displayed')) === count;
    await until(isSo, () => `${count} open, of ${JSON.stringify(this.displayed())}`, TIMEOUT_MS);
  }

  /** Opens dunst's menu of actions and picks one, or none. Returns the menu's lines. */
  async menu(label = 'nothing') {
    const menu = this.world.write('dunst/menu', 'unopened');
    // Only the one menu that takes the choice counts.
    renameSync(this.world.write('dunst/next', `^#${label} \n`), this.world.path('dunst/choice'));
    // dunst ignores the request while it is still tidying away the last menu.
    const opened = async () => {
      if (readFileSync(menu, 'utf8') === 'unopened') await this.desktop.run('dunstctl', 'context');
      return readFileSync(menu, 'utf8') !== 'unopened';
    };
    await until(opened, undefined, TIMEOUT_MS);
    return readFileSync(menu, 'utf8')
      .split('\n')
      .filter((line) => line.startsWith('#'));
  }

  async buttons() {
    return (await this.menu()).map((line) => /^#(\w+)/.exec(line)[1]).sort();
  }
}
