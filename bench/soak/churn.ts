import { randomUUID } from 'node:crypto';
import { rmSync } from 'node:fs';
import type { Status } from '../../src/core/session.ts';
import { entries, StandInClaude } from '../../test/support/stand-in-claude.ts';
import type { World } from '../../test/support/world.ts';
import type { Chance } from './chance.ts';

const MOST_SESSIONS = 20;

/** Sessions that start, work, wait, clear and die, with the status that each should be showing. */
export class Churn {
  readonly expected = new Map<StandInClaude, Status>();
  started = 0;
  readonly #world: World;
  readonly #chance: Chance;

  constructor(world: World, chance: Chance) {
    this.#world = world;
    this.#chance = chance;
  }

  async step(): Promise<void> {
    if (this.#chance.below(MOST_SESSIONS * 2) >= this.expected.size + MOST_SESSIONS) return void (await this.start());
    const claude = this.#chance.pick([...this.expected.keys()]);
    if (claude)
      this.#chance.pick([this.#work, this.#work, this.wait, this.#rest, this.#clear, this.#end]).call(this, claude);
  }

  async start(): Promise<StandInClaude> {
    const claude = await StandInClaude.launch(this.#world, { folder: `churn/${this.started++}` });
    this.#rest(claude);
    return claude;
  }

  wait(claude: StandInClaude): void {
    claude.log(entries.toolUse(randomUUID(), 'Bash', { command: 'make' }));
    claude.record({ status: 'waiting' });
    this.expected.set(claude, 'permission');
  }

  endAll(): void {
    for (const claude of this.expected.keys()) this.#end(claude);
  }

  #work(claude: StandInClaude): void {
    claude.log(entries.user('Go on'));
    claude.prompted();
    this.expected.set(claude, 'working');
  }

  #rest(claude: StandInClaude): void {
    claude.log(entries.answer());
    claude.record({ status: 'idle' });
    this.expected.set(claude, 'idle');
  }

  #clear(claude: StandInClaude): void {
    claude.sessionId = randomUUID();
    this.#rest(claude);
  }

  #end(claude: StandInClaude): void {
    this.expected.delete(claude);
    claude.kill();
    claude.terminal.process.kill('SIGKILL');
    rmSync(claude.recordPath);
  }
}
