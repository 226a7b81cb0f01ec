/** Reads the open conversation from the interface that OpenCode gives its TUI plugins, as of 1.19.5. */
import type { MessageInfo, SessionInfo } from '../../src/seams/agents/opencode/events.ts';
import type { View } from './screen-channel.ts';

interface Provider {
  readonly id: string;
  readonly models: Readonly<Record<string, { readonly limit?: { readonly context?: number } }>>;
}

export interface TuiApi {
  readonly route: { readonly current: { readonly params?: { readonly sessionID?: string } } };
  readonly state: {
    readonly provider: readonly Provider[];
    readonly session: {
      get(id: string): SessionInfo | undefined;
      messages(id: string): readonly (MessageInfo & { readonly providerID?: string })[];
    };
  };
  readonly lifecycle: { onDispose(dispose: () => void): unknown };
}

export function viewOf({ route, state: { session, provider } }: TuiApi): View {
  const routed = route.current.params?.sessionID;
  // With `--continue`, the route begins with an id that no conversation has.
  let info = routed ? session.get(routed) : undefined;
  // A child agent's page takes no prompts, and is part of its conversation.
  while (info?.parentID) info = session.get(info.parentID);
  if (!info) return 'none';
  const { id, title, agent } = info;
  const reply = session.messages(id).findLast(({ role, tokens }) => role === 'assistant' && tokens?.output);
  if (!reply?.tokens) return { info: { id, title, agent } };
  // OpenCode's objects are proxies, which cannot cross threads.
  const { role, modelID, providerID, summary, tokens } = reply;
  return {
    info: { id, title, agent },
    lastReply: { role, modelID, summary: summary === true, tokens: { ...tokens, cache: { ...tokens.cache } } },
    contextWindow: provider.find((known) => known.id === providerID)?.models[modelID ?? '']?.limit?.context,
  };
}
