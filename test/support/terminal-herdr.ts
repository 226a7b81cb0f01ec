import { LineServer, PtyHost } from './pty-host.ts';
import { MultiplexerStage } from './terminal-stand-ins.ts';

const EVENT_DELAY_MS = 100;

/** herdr 0.8.2, which sends its events late and replays old ones to each new subscriber. */
export class HerdrStage extends MultiplexerStage {
  readonly terminal = 'herdr+term';
  readonly socket = this.world.path('.config/herdr/sessions/any name/herdr.sock');
  readonly subscribers = new Map();
  refusesSubscribers = false;
  readonly #past = [];

  /** 0.9.0 announces only the moves that were asked for on its socket. */
  readonly #hidesMoves;

  constructor(world, hidesMoves = false) {
    super(world);
    this.#hidesMoves = hidesMoves;
  }

  async start({ isAttached = true } = {}) {
    await super.start();
    this.api = new LineServer((request, socket) => this.#answer(request, socket));
    const clientSocket = this.world.path('run/herdr-client.sock');
    this.host = new PtyHost(this.world, 'herdr', { server: await this.api.listen(this.socket), clientSocket });
    this.attachClient = () => this.attach('herdr', clientSocket);
    if (isAttached) await this.attachClient();
  }

  async launch(script) {
    const pty = await this.host.run(script);
    this.#announce('pane_created', { pane: this.#describe(pty) });
    await this.bringToFront(pty);
  }

  async bringToFront(agent) {
    if (this.#hidesMoves) return super.bringToFront(agent);
    this.#focus(this.ptyOf(agent));
    if (this.client) await this.compositor.focus(this.client.window.address);
  }

  /** What herdr reads off the pane's screen. */
  report(agent, status, label = 'claude') {
    const pty = this.ptyOf(agent);
    const isNew = pty.agent !== label;
    Object.assign(pty, { agent: label, status });
    const { pane_id, workspace_id, agent_status } = this.#describe(pty);
    if (isNew) this.#announce('pane_agent_detected', { pane_id });
    const line = JSON.stringify({
      event: 'pane.agent_status_changed',
      data: { pane_id, workspace_id, agent_status, agent: label },
    });
    for (const [socket, paneIds] of this.subscribers) if (paneIds.includes(pane_id)) socket.write(`${line}\n`);
  }

  dropSubscribers() {
    for (const socket of this.subscribers.keys()) socket.destroy();
  }

  #focus(pty) {
    this.show(pty);
    this.#announce('pane_focused', { pane_id: this.#describe(pty).pane_id });
  }

  #announce(event, data) {
    const line = `${JSON.stringify({ event, data })}\n`;
    this.#past.push(line);
    setTimeout(() => {
      for (const socket of this.subscribers.keys()) socket.write(line);
    }, EVENT_DELAY_MS);
  }

  #describe(pty) {
    const { index, agent, status = 'unknown' } = pty;
    const ids = { pane_id: `w1:p${index + 1}`, terminal_id: `term_${index}`, workspace_id: 'w1', tab_id: 'w1:t1' };
    return { ...ids, focused: pty === this.front, agent_status: status, revision: 1, agent };
  }

  #answer({ id, method, params }, socket) {
    const ptys = this.host.ptys.filter(({ pid }) => pid);
    const find = (paneId) => ptys.find((pty) => this.#describe(pty).pane_id === paneId);
    const refuse = (code) => ({ id, error: { code, message: code.replaceAll('_', ' ') } });
    if (!params) return refuse('invalid_request');
    if (method === 'pane.list')
      return { id, result: { type: 'pane_list', panes: ptys.map((pty) => this.#describe(pty)) } };
    if (method === 'events.subscribe') {
      const paneIds = params.subscriptions.flatMap(({ pane_id }) => pane_id ?? []);
      if (this.refusesSubscribers || !paneIds.every(find)) return refuse('pane_not_found');
      this.subscribers.set(
        socket.on('close', () => this.subscribers.delete(socket)),
        paneIds,
      );
      socket.write(`${JSON.stringify({ id, result: { type: 'subscription_started' } })}\n${this.#past.join('')}`);
      return undefined;
    }
    const pty = find(params.pane_id);
    if (!pty) return refuse('pane_not_found');
    if (method === 'pane.process_info') {
      const process_info = { pane_id: params.pane_id, shell_pid: pty.pid, foreground_process_group_id: pty.pid };
      return { id, result: { type: 'pane_process_info', process_info } };
    }
    if (method !== 'pane.focus') return refuse('invalid_request');
    this.#focus(pty);
    return { id, result: { type: 'pane_info', pane: this.#describe(pty) } };
  }
}
