/** Pairs prompts with the calls they belong to. Doubt keeps a prompt open: a missed red is the worst fault. */
import type { Call, OpenCall, Prompt } from './session.ts';

export interface OpenWork {
  readonly calls: readonly OpenCall[];
  readonly prompts: readonly Prompt[];
}

/** Finishes can be lost, so the oldest entries give way. */
export const MAX_OPEN = 64;

function sameCall(a: Call, b: Call): boolean {
  if (a.writer !== b.writer) return false;
  return a.callId && b.callId ? a.callId === b.callId : a.tool === b.tool && a.inputHash === b.inputHash;
}

export function startCall({ calls, prompts }: OpenWork, call: OpenCall): OpenWork {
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
  const isUnprompted = (call: OpenCall) => !prompts.some((open) => open.callId === call.callId);
  const call = calls.find((known) => sameCall(known, prompt) && isUnprompted(known));
  const isRepeat = !call && prompts.some((open) => open.callId && sameCall(open, prompt));
  if (isRepeat) return { calls, prompts };
  return { calls, prompts: [...prompts, { ...prompt, callId: prompt.callId ?? call?.callId }].slice(-MAX_OPEN) };
}

function answer(prompts: readonly Prompt[], call: Call, at: number): readonly Prompt[] {
  const answered =
    prompts.find((prompt) => prompt.callId && sameCall(prompt, call)) ??
    prompts.find((prompt) => (call.tool || !call.callId) && sameCall(prompt, call));
  return prompts.flatMap((prompt) => {
    if (prompt !== answered || prompt.sticky) return [prompt];
    // It got past before the prompt opened, so it was an earlier call that only looked the same.
    return at < prompt.since ? [{ ...prompt, callId: undefined }] : [];
  });
}

export function permitCall({ calls, prompts }: OpenWork, call: Call, at: number): OpenWork {
  return {
    calls: calls.map((known) => (sameCall(known, call) ? { ...known, mayAsk: undefined } : known)),
    prompts: answer(prompts, call, at),
  };
}

export function finishCall({ calls, prompts }: OpenWork, finished: Call, at: number): OpenWork {
  // A transcript's result carries only the id.
  const started = calls.find((known) => sameCall(known, finished));
  return { calls: calls.filter((known) => known !== started), prompts: answer(prompts, started ?? finished, at) };
}

/** A writer that stopped at `at` is no longer waiting on anything it began before then. */
export function stopWriter({ calls, prompts }: OpenWork, writer: string, at: number): OpenWork {
  return {
    calls: calls.filter((call) => call.writer !== writer || call.at > at),
    prompts: prompts.filter((prompt) => prompt.writer !== writer || prompt.since > at || prompt.sticky),
  };
}
