/** Writes what happens into the journal, and says so wherever it could not look. */
import { wireTime } from '../../protocol/snapshot.ts';
import type { PeersInside } from '../peers/start.ts';
import type { EventFacts } from './catalog.ts';
import type { Follows } from './follows.ts';
import type { Journal } from './journal.ts';
import { eventsBetween, type Seen } from './transitions.ts';

export function startRecording({ office, post }: PeersInside, journal: Journal, follows: Follows): void {
  const { hub, directory, workers } = office;
  const { store, daemon } = hub;
  store.migrate('observed', ['CREATE TABLE observed (address TEXT PRIMARY KEY, seen TEXT NOT NULL) STRICT']);

  /** A follower's notice is stored with its event, so it has each exactly once. */
  function record(facts: EventFacts, audience?: string): void {
    store.transaction(() => follows.tell(journal.append(facts, audience), audience));
  }

  function observe(address: string, isAfterGap: boolean): void {
    const row = store.get<{ seen: string }>('SELECT seen FROM observed WHERE address = ?', address);
    const after = directory.get(address);
    const { provider, status, conversation, remote } = after ?? {};
    const seen = after && JSON.stringify({ address, provider, status, conversation, remote });
    if (seen === row?.seen) return;
    const { kind, tool } = directory.sessionAt(address)?.waiting_for ?? {};
    store.transaction(() => {
      if (seen) store.run('INSERT OR REPLACE INTO observed VALUES (?, ?)', address, seen);
      else store.run('DELETE FROM observed WHERE address = ?', address);
      for (const facts of eventsBetween(row && (JSON.parse(row.seen) as Seen), after, isAfterGap)) {
        record(facts.type === 'input.requested' ? { ...facts, kind, tool } : facts);
      }
    });
  }

  const since = journal.lastEventAt;
  let isSeeing: boolean | undefined;

  function followDaemon(): void {
    if (isSeeing === !!daemon.snapshot) return;
    isSeeing = !!daemon.snapshot;
    if (!isSeeing) {
      record({ type: 'observation.gap', reason: 'daemon_down', since: wireTime(Date.now()) });
      return;
    }
    const earlier = store.all<Pick<Seen, 'address'>>('SELECT address FROM observed');
    store.transaction(() => {
      record({ type: 'observation.resumed' });
      for (const { address } of [...earlier, ...directory.known()]) observe(address, true);
    });
  }

  if (since) record({ type: 'observation.gap', reason: 'hub_down', since });
  followDaemon();
  daemon.changed.on(followDaemon);
  directory.changed.on(({ before, after }) => {
    const peer = after ?? before;
    if (peer && (isSeeing || peer.kind === 'worker')) observe(peer.address, false);
  });
  workers.settled.on(({ id, worker, asker, state }) => {
    record({ type: 'ticket.settled', address: worker, ticket: id, state }, asker);
  });
  post.arrived.on(({ id, recipient, sender }) => {
    // After a waiting reader has had its answer.
    setImmediate(() => record({ type: 'message.received', address: recipient, message: id, from: sender }, recipient));
  });
}
