import type { Agent } from '../../seams/agents/agent.ts';
import type { HubContext } from '../context.ts';
import { Housekeeper } from '../housekeeper.ts';
import type { Workers } from '../workers/service.ts';
import { capabilityActions } from './capabilities.ts';
import { Chains } from './chains.ts';
import type { PostOffice } from './courier.ts';
import { Directory, isAtRest } from './directory.ts';
import { framed } from './framing.ts';
import { Mailbox } from './mailbox.ts';
import { messagingActions } from './messaging.ts';
import { Post } from './post.ts';
import { seeingActions } from './seeing.ts';
import type { Peers } from './service.ts';

/** The journal and the MCP resources need more than other parts do. */
export interface PeersInside extends Peers {
  readonly office: PostOffice;
  readonly post: Post;
}

export function startPeers(hub: HubContext, workers: Workers, agents: readonly Agent[]): PeersInside {
  const { keep, max_hops } = hub.config.messages;
  const directory = new Directory(hub.daemon, workers);
  const [mailbox, chains] = [new Mailbox(hub.store), new Chains(hub.store, max_hops)];
  const takesMessages = (provider: string) =>
    agents.some(({ name, abilities }) => name === provider && abilities?.send);
  const office: PostOffice = { hub, workers, directory, mailbox, chains, takesMessages };
  const post = new Post(office);
  const housekeeper = new Housekeeper(keep, (before) => {
    post.giveUpOnEnded();
    mailbox.forget(before);
    chains.forget(before);
  });
  post.arrived.on(() => housekeeper.tidyIfDue());
  hub.registry.add(
    ...capabilityActions(office, agents),
    ...seeingActions(office, post.courier, agents),
    ...messagingActions(office, post),
  );
  return {
    office,
    post,
    changed: directory.changed,
    list: () => directory.list(),
    resolve: (wanted, caller) => directory.resolve(wanted, caller),
    async prompt(address, text, from) {
      const peer = directory.resolve(address, from);
      chains.pushed(peer.address, chains.next(from), from.kind === 'person' || isAtRest(peer));
      return post.courier.prompt(peer, framed(text, from));
    },
    notify: (address, text) => post.notify(address, text),
    withdraw: (id) => void (mailbox.stateOf(id) === 'waiting' && mailbox.mark([{ id }], 'pulled')),
  };
}
