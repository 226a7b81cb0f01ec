import { randomUUID } from 'node:crypto';
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { usualTranscriptPath } from '../src/seams/agents/claude/folders.ts';
import type { Step } from './script.ts';

/** A stand-in's transcript and subagent files. */
export class Conversation {
  readonly id = randomUUID();
  readonly #transcript: string;
  readonly #children: string;
  readonly #contextTokens: number;
  #openCall: string | undefined;

  constructor(config: string, cwd: string, contextTokens: number) {
    this.#transcript = usualTranscriptPath(config, cwd, this.id);
    this.#children = join(dirname(this.#transcript), this.id, 'subagents');
    this.#contextTokens = contextTokens;
    mkdirSync(this.#children, { recursive: true });
  }

  write({ says, calls, spawns = {}, childCalls, finishes = [] }: Step): void {
    for (const [role, description] of Object.entries(spawns)) {
      writeFileSync(join(this.#children, `agent-${role}.meta.json`), JSON.stringify({ agentType: role, description }));
      this.#log(role, 'user', { content: description });
    }
    if (childCalls) this.#reply(childCalls[0], '', 'Bash', { command: childCalls[1] });
    for (const role of finishes) this.#reply(role, 'Done.');
    if (this.#openCall)
      this.#log(undefined, 'user', { content: [{ type: 'tool_result', tool_use_id: this.#openCall }] });
    this.#openCall = says ? this.#reply(undefined, says, calls) : undefined;
  }

  /** Returns the id of the call, if it makes one. */
  #reply(child: string | undefined, text: string, tool?: string, input?: object): string | undefined {
    const id = tool && randomUUID();
    this.#log(child, 'assistant', {
      model: 'stand-in',
      content: [{ type: 'text', text }, ...(tool ? [{ type: 'tool_use', id, name: tool, input }] : [])],
      stop_reason: tool ? 'tool_use' : 'end_turn',
      usage: { input_tokens: this.#contextTokens },
    });
    return id;
  }

  #log(child: string | undefined, role: string, message: object): void {
    const entry = { type: role, timestamp: new Date().toISOString(), message: { role, ...message } };
    appendFileSync(
      child ? join(this.#children, `agent-${child}.jsonl`) : this.#transcript,
      `${JSON.stringify(entry)}\n`,
    );
  }
}
