/** The screen plugin. Only a TUI plugin is told which conversation is open, and one file cannot be both kinds. */
import { createEffect, createRoot } from 'solid-js';
import { harmless } from '../shared/harmless.ts';
import { openScreenChannel, type View } from './screen-channel.ts';
import { type TuiApi, viewOf } from './view.ts';

function safeViewOf(api: TuiApi): View {
  try {
    return viewOf(api);
  } catch {
    return 'unknown';
  }
}

function watch(api: TuiApi): void {
  let told: View | undefined;
  const tell = (answers?: number) => {
    const view = safeViewOf(api);
    // The route to a new conversation can come before the conversation does, which is no news.
    if (view === told && answers === undefined) return;
    told = view;
    channel.post({ type: 'view', view, answers });
  };
  const channel = openScreenChannel((message) => {
    if (message.type === 'look') tell(message.id);
  });
  createRoot((stop) => {
    api.lifecycle.onDispose(
      harmless(() => {
        stop();
        channel.post({ type: 'view', view: 'unknown' });
        channel.close();
      }),
    );
    createEffect(() => tell());
  });
}

export default { id: 'switchboard', tui: async (api: TuiApi): Promise<void> => harmless(watch)(api) };
