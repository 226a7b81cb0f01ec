/** A hub with one workspace, whose runs are done by the stand-in agent. */
import type { Card, CardList, Run, RunList, RunState } from '../../src/protocol/cards.ts';
import { startHub, type TestHub } from './hub.ts';
import { Checkout } from './repository.ts';
import { live } from './test.ts';
import { until } from './wait.ts';
import { configureWorkers, onPrompt, STAND_IN_PROVIDER, STAND_IN_WORKERS, type Step } from './workers.ts';
import type { World } from './world.ts';

export const OTHER_PROVIDER = 'understudy';

export function commits(file: string, content = file): Step {
  return { sh: `echo '${content}' >'${file}' && git add -f '${file}' && git commit -qm 'Write ${file}'` };
}

export class Workshop {
  readonly repo: Checkout;
  hub!: TestHub;
  readonly #world: World;

  static async open(world: World): Promise<Workshop> {
    const agent = STAND_IN_WORKERS.providers[STAND_IN_PROVIDER];
    // Whatever is installed on this machine is off.
    const builtIn = Object.fromEntries(['claude', 'codex', 'opencode', 'pi', 'gemini'].map((name) => [name, false]));
    configureWorkers(world, { providers: { ...builtIn, [STAND_IN_PROVIDER]: agent, [OTHER_PROVIDER]: agent } });
    const shop = new Workshop(world);
    await shop.startHub();
    await shop.hub.call('workspace_add', { path: shop.repo.path });
    return shop;
  }

  constructor(world: World) {
    this.#world = world;
    this.repo = Checkout.create(world);
  }

  async startHub(args?: readonly string[]): Promise<void> {
    this.hub = await startHub(this.#world, args);
  }

  /** Its agent takes these steps. */
  async plan(title: string, ...steps: Step[]): Promise<string> {
    onPrompt(this.#world, title, ...steps);
    return (await this.hub.call<{ planId: string }>('kanban_create', { title, body: 'Do it well.' })).planId;
  }

  async launch(title: string, ...steps: Step[]): Promise<Run> {
    const plans = [await this.plan(title, ...steps)];
    return (await this.hub.call<{ runs: Run[] }>('run_launch', { plans })).runs[0];
  }

  async runs(): Promise<readonly Run[]> {
    return (await this.hub.call<RunList>('runs_list')).runs;
  }

  async cards(): Promise<readonly Card[]> {
    return (await this.hub.call<CardList>('cards_list')).cards;
  }

  /** Waits for the run with this id or title to be in that state. */
  run(name: string, state: RunState, isReady: (run: Run) => unknown = () => true): Promise<Run> {
    const fits = (run: Run) => [run.id, run.title].includes(name) && run.state === state && isReady(run);
    return this.#find(() => this.runs(), fits);
  }

  /** Waits for an open card that asks for this action, on that run if one is given. */
  card(action: string, run?: Pick<Run, 'id'>): Promise<Card> {
    const fits = ({ state, request }: Card) =>
      state === 'open' && request?.action === action && (!run || request.input.run === run.id);
    return this.#find(() => this.cards(), fits);
  }

  async press(action: string, run?: Pick<Run, 'id'>, choice?: string, note?: string): Promise<Card> {
    return this.hub.call('card_press', { id: (await this.card(action, run)).id, choice, note });
  }

  async approved(title: string, ...steps: Step[]): Promise<Run> {
    const run = await this.launch(title, ...steps);
    await this.press('run_approve', run);
    return this.run(run.id, 'approved');
  }

  treeOf({ worktree = '' }: Run): Checkout {
    return new Checkout(this.#world, worktree);
  }

  #find<Item>(list: () => Promise<readonly Item[]>, fits: (item: Item) => unknown): Promise<NonNullable<Item>> {
    let seen: readonly Item[] = [];
    const probe = async () => {
      seen = await list();
      return seen.find(fits);
    };
    return until(probe, () => `${JSON.stringify(seen, null, 1)}\n${this.hub.log()}`, 20_000);
  }
}

export const runTest = live.extend<{ shop: Workshop }>({
  shop: async ({ world }, use) => {
    const shop = await Workshop.open(world);
    await use(shop);
    if (/internal error|: run \w+: /.test(shop.hub.log())) throw new Error(shop.hub.log());
  },
});
