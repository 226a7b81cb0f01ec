import { useState } from 'preact/hooks';
import { folderOf, withHost, workspaceOf } from '../../core/label.ts';
import { selectorOf } from '../../core/selector.ts';
import { printable } from '../../core/text.ts';
import type { PageReply } from '../../protocol/page.ts';
import type { WireSession } from '../../protocol/snapshot.ts';
import { contextOf, nameOf, noteOf } from '../../tui/status.ts';
import { call } from '../hub.ts';
import { Age, hubTime } from '../parts/age.tsx';
import { Icon } from '../parts/icon.tsx';
import { complain } from '../parts/notices.tsx';
import { Badge, Status } from '../parts/status.tsx';
import { sentence, visible } from '../parts/text.tsx';
import { useLoaded, useSecondLook } from '../resource.ts';
import { Children } from './children.tsx';

const listed = (parts: readonly (string | false | undefined)[]) => printable(parts.filter(Boolean).join(' · '));

export function jump(address: string): void {
  call('page_jump', { address }).catch((error) => complain(error, 'jump'));
}

function More({ session }: { session: WireSession }) {
  const { model, pid, status_since: since } = session;
  const address = selectorOf(session);
  const { value, error, reload } = useLoaded(() => call<PageReply>('page_reply', { address }), [address]);
  // A transcript trails the status.
  useSecondLook(reload, since);
  const [context, workspace] = [contextOf(session), workspaceOf(session)];
  return (
    <div class="more">
      <p class="hint">
        {listed([model, context && `context ${context}`, workspace && `workspace ${workspace}`, `pid ${pid}`])}
      </p>
      {session.observe_only && <p class="hint">No jump can reach it: {printable(session.observe_only)}</p>}
      {value?.reply ? (
        <blockquote class="prose" aria-label="Last reply">
          {visible(value.reply.trim())}
        </blockquote>
      ) : (
        <p class="hint">{error ? sentence(error.message) : value ? 'No reply yet' : 'Reading…'}</p>
      )}
    </div>
  );
}

export function Session({ session, home }: { session: WireSession; home: string }) {
  const [isOpen, setOpen] = useState(false);
  const { agent, status, status_since: since, suspended, navigable, agent_graph: graph } = session;
  const name = printable(withHost(session, nameOf(session)));
  const toggle = () => setOpen(!isOpen);
  // The folder comes last, as it is what gets cut.
  const where = listed([
    noteOf(session, hubTime()),
    nameOf(session) !== agent && agent,
    session.worker ? 'worker' : session.headless && 'headless',
    folderOf(session, home),
  ]);
  return (
    <li>
      <div class="session">
        <button type="button" onClick={navigable ? () => jump(selectorOf(session)) : toggle}>
          <span class="name">
            {navigable && <span class="unseen">Jump to </span>}
            <strong class="clip">{name}</strong>
            {session.unseen && <Badge tone="accent">unseen</Badge>}
            {navigable && <Icon name="jump" />}
          </span>
          <Status state={suspended ? 'suspended' : status} />
          {since && !suspended && <Age since={since} />}
          <span class="where hint clip">{where}</span>
        </button>
        <button
          type="button"
          class="plain"
          aria-label={`Last reply of ${name}`}
          aria-expanded={isOpen}
          onClick={toggle}
        >
          <Icon name="down" />
        </button>
      </div>
      {graph && <Children graph={graph} withFinished={isOpen} />}
      {isOpen && <More session={session} />}
    </li>
  );
}
