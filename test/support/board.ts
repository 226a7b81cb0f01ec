/** A hub with one workspace, spoken to through its REST routes. */
import { json } from 'node:stream/consumers';
import type { Plan } from '../../src/protocol/board.ts';
import { connect } from '../../src/protocol/client.ts';
import { requestOn } from '../../src/protocol/hub-client.ts';
import type { Checkout } from './repository.ts';
import { until } from './wait.ts';
import type { World } from './world.ts';

export class TestBoard {
  readonly repo: Checkout;
  readonly #world: World;

  constructor(world: World, repo: Checkout) {
    this.#world = world;
    this.repo = repo;
  }

  /** As the person. `request` is like `GET /health`. The body's fields come with the HTTP status as `http`. */
  async api<Body>(request: string, body?: object): Promise<Body & { http: number }> {
    const [method = '', path = ''] = request.split(' ');
    const response = await requestOn(await connect(this.#world.hubSocketPath), method, path, JSON.stringify(body));
    return { ...((await json(response)) as Body), http: response.statusCode ?? 0 };
  }

  /** Rejects on an error status. */
  async ok<Body>(request: string, body?: object): Promise<Body> {
    const answer = await this.api<Body>(request, body);
    if (answer.http !== 200) throw new Error(`${request}: ${JSON.stringify(answer)}`);
    return answer;
  }

  async get<Data>(path: string): Promise<Data> {
    return (await this.ok<{ data: Data }>(`GET ${path}`)).data;
  }

  cards(): Promise<Plan[]> {
    return this.get('/kanban/board');
  }

  /** Waits until the board has such a card. */
  async card(test: (card: Plan) => unknown): Promise<Plan> {
    let cards: Plan[] = [];
    const find = async () => {
      cards = await this.cards();
      return cards.find(test);
    };
    return until(find, () => `${test} in ${JSON.stringify(cards)}`);
  }

  /** Returns its id. */
  async create(title: string, { column, ...fields }: { column?: string } = {}): Promise<string> {
    const { planId } = await this.ok<Plan>('POST /kanban/plans', { title, ...fields });
    if (column) await this.ok('POST /kanban/move', { planId, targetColumn: column });
    return planId;
  }

  write(file: string, content: string | Uint8Array): string {
    return this.repo.write(`.switchboard/plans/${file}`, content);
  }
}
