import { randomUUID } from 'node:crypto';
import { StandInClaude } from '../../test/support/stand-in-claude.ts';
import { sleep } from '../../test/support/wait.ts';
import type { World } from '../../test/support/world.ts';

const SENDERS = 4;
const CALLS_PER_TURN = 22;
const HOOKS_PER_TURN = 2 * CALLS_PER_TURN + 6;
const TURNS_PER_CONVERSATION = 50;

/** One turn, through the real relay. No id is used twice, so whatever is kept by id shows as growth. */
const TURN = `
hook() {
  switchboard-ctl hook $1 <<END
{"session_id":"$session","transcript_path":"$transcript","hook_event_name":"$1"$2}
END
}
call() { hook $1 ',"tool_name":"Bash","tool_use_id":"'$turn-$2'","tool_input":{"command":"make '$turn-$2'"}'; }
session=$1 transcript=$2 turn=$3
hook UserPromptSubmit
hook SubagentStart ',"agent_type":"Explore","agent_id":"'$turn'"'
for n in ${Array.from({ length: CALLS_PER_TURN }, (_, index) => index).join(' ')}; do
  call PreToolUse $n
  [ $n -gt 1 ] || call PermissionRequest $n
  call PostToolUse $n
done
hook SubagentStop ',"agent_type":"Explore","agent_id":"'$turn'"'
hook Stop
`;

/** Sessions that last the whole soak, and speak only through hooks. Each is idle between its turns. */
export class HookLoad {
  readonly senders: readonly StandInClaude[];
  readonly #script: string;
  #turns = 0;

  static async start(world: World): Promise<HookLoad> {
    const senders: StandInClaude[] = [];
    while (senders.length < SENDERS) senders.push(await StandInClaude.launch(world, { folder: 'hooked' }));
    return new HookLoad(senders, world.write('turn.sh', TURN));
  }

  constructor(senders: readonly StandInClaude[], script: string) {
    this.senders = senders;
    this.#script = script;
  }

  get sent(): number {
    return this.#turns * HOOKS_PER_TURN;
  }

  /** Spreads the hooks over the time given. A slow machine gets twice as long, and then sends fewer. */
  async send(count: number, durationMs: number): Promise<void> {
    const [start, before] = [performance.now(), this.sent];
    const run = async (claude: StandInClaude) => {
      while (this.sent - before < count && performance.now() - start < 2 * durationMs) {
        const due = start + (durationMs * (this.sent - before)) / count;
        const turn = ++this.#turns;
        await sleep(Math.max(0, due - performance.now()));
        if (turn % TURNS_PER_CONVERSATION === 0) claude.sessionId = randomUUID();
        await claude.terminal.run(`sh ${this.#script} ${claude.sessionId} ${claude.transcript} t${turn}`, 60_000);
        claude.terminal.output = '';
      }
    };
    await Promise.all(this.senders.map(run));
  }
}
