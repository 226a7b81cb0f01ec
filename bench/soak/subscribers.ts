import { createConnection } from 'node:net';
import type { World } from '../../test/support/world.ts';
import type { Chance } from './chance.ts';

const AT_ONCE = 4;

/** Clients that come and go: ones that read, never read, stop in the middle of a request, or are killed. */
export class Subscribers {
  started = 0;
  readonly #world: World;
  readonly #chance: Chance;
  readonly #stops: (() => void)[] = [];

  constructor(world: World, chance: Chance) {
    this.#world = world;
    this.#chance = chance;
  }

  step(): void {
    if (this.#stops.length >= AT_ONCE) this.#stops.splice(this.#chance.below(AT_ONCE), 1)[0]?.();
    const kinds = [
      () => this.#connect('{"cmd":"subscribe"}\n', true),
      () => this.#connect('{"cmd":"subscribe-all"}\n', true),
      () => this.#connect('{"cmd":"subscribe"}\n', false),
      () => this.#connect('{"cmd":"list"}\n'.repeat(200), false),
      () => this.#connect(`{"cmd":"run","stdin":"${'x'.repeat(100_000)}`, true),
      () => this.#runBar(),
    ];
    this.#stops.push(this.#chance.pick(kinds)());
    this.started++;
  }

  endAll(): void {
    for (const stop of this.#stops.splice(0)) stop();
  }

  #connect(request: string, reads: boolean): () => void {
    const socket = createConnection(this.#world.socketPath).on('error', () => {});
    socket.write(request);
    if (reads) socket.resume();
    return () => socket.destroy();
  }

  #runBar(): () => void {
    const bar = this.#world.spawn('switchboard-waybar', [], { stdio: 'ignore' });
    return () => bar.kill('SIGKILL');
  }
}
