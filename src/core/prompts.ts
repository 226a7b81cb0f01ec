/** Pairs prompts with the calls they belong to. Doubt keeps a prompt open: a missed red is the worst fault. */
import type { Call, Prompt } from './session.ts';

export interface OpenWork {
  readonly calls: readonly Call[];
  readonly prompts: readonly Prompt[];
}

/** Finishes can be lost, so the oldest entries give way. */
export const MAX_OPEN = 64;

function sameTool(a: Call, b: Call): boolean {
  return a.writer === b.writer && a.tool === b.tool;
}

function sameCall(a: Call, b: Call): boolean {
  if (a.callId && b.callId) return a.writer === b.writer && a.callId === b.callId;
  return sameTool(a, b) && a.inputHash === b.inputHash;
}

export function startCall({ calls, prompts }: OpenWork, call: Call): OpenWork {
  if (calls.some((known) => sameCall(known, call))) return { calls, prompts };
  // A transcript can name the call after its prompt has opened.
  const alreadyBound = prompts.some((prompt) => prompt.callId === call.callId);
  const unbound = alreadyBound ? undefined : prompts.find((prompt) => !prompt.callId && sameCall(prompt, call));
  return {
    calls: [...calls, call].slice(-MAX_OPEN),
    prompts: prompts.map((prompt) => (prompt === unbound ? { ...prompt, callId: call.callId } : prompt)),
  };
}

export function openPrompt({ calls, prompts }: OpenWork, prompt: Prompt): OpenWork {
  const unprompted = calls.find((call) => sameCall(call, prompt) && !prompts.some((p) => p.callId === call.callId));
  const isRepeat = !unprompted && prompts.some((open) => open.callId && sameCall(open, prompt));
  if (isRepeat) return { calls, prompts };
  return { calls, prompts: [...prompts, { ...prompt, callId: prompt.callId ?? unprompted?.callId }].slice(-MAX_OPEN) };
}

export function finishCall({ calls, prompts }: OpenWork, finished: Call, at: number): OpenWork {
  // A transcript's result carries only the id.
  const started = finished.callId ? calls.find((known) => sameCall(known, finished)) : undefined;
  const call = started ?? finished;
  const answered =
    prompts.find((prompt) => prompt.callId && sameCall(prompt, call)) ??
    prompts.find((prompt) => (call.tool || !call.callId) && sameCall(prompt, call));
  return {
    calls: calls.filter((known) => known !== started),
    prompts: prompts.flatMap((prompt) => {
      if (prompt !== answered) return [prompt];
      // It finished before the prompt opened, so it was an earlier call that only looked the same.
      return at < prompt.since ? [{ ...prompt, callId: undefined }] : [];
    }),
  };
}

/** A writer that stopped at `at` is no longer waiting on anything it asked before then. */
export function stopWriter({ calls, prompts }: OpenWork, writer: string, at: number): OpenWork {
  const open = prompts.filter((prompt) => prompt.writer !== writer || prompt.since > at);
  return { calls: calls.filter((call) => call.writer !== writer), prompts: open };
}
