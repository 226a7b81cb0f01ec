import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Ledger } from '../../../src/hub/mcp/ledger.ts';

test('however hubs come and go, each call is answered once and no mutation is sent twice', () => {
  fc.assert(
    fc.property(fc.array(fc.constantFrom('read', 'write', 'answer', 'flip', 'fail'), { maxLength: 60 }), (steps) => {
      const ledger = new Ledger();
      const [asked, sent, answered] = [[], [], []];
      let held = null;
      const send = (...messages) => {
        sent.push(...messages);
        held.push(...messages);
      };
      const flip = () => {
        held = held ? null : [];
        if (held) send(...ledger.connected(['read']));
        else answered.push(...ledger.disconnected());
      };
      const answer = () => answered.push(ledger.fromHub({ id: held.shift().id, result: {} }));
      for (const [id, step] of steps.entries()) {
        if (step === 'flip') flip();
        else if (step === 'fail' && !held) answered.push(...ledger.unreachable('none'));
        else if (step === 'answer' && held?.length) answer();
        else if (step === 'read' || step === 'write') {
          const message = ledger.fromAgent({ id, method: 'tools/call', params: { name: step } }, !!held);
          asked.push(id);
          if (held) send(message);
        }
      }
      if (!held) flip();
      while (held.length > 0) answer();
      expect(answered.map(({ id }) => id).sort((a, b) => a - b)).toEqual(asked);
      const writes = sent.filter(({ params }) => params.name === 'write');
      expect([...new Set(writes)]).toEqual(writes);
    }),
  );
});

test("a dead hub's question is withdrawn, and its late answer does not reach the next hub's", () => {
  const ledger = new Ledger();
  const ask = () => {
    ledger.connected([]);
    return ledger.fromHub({ id: 0, method: 'elicitation/create' }).id;
  };
  const stale = ask();
  expect(ledger.disconnected()).toMatchObject([{ method: 'notifications/cancelled', params: { requestId: stale } }]);
  const fresh = ask();
  expect(ledger.fromAgent({ id: stale, result: 'yes' }, true)).toBeUndefined();
  expect(ledger.fromAgent({ id: fresh, result: 'no' }, true)).toEqual({ id: 0, result: 'no' });

  const timedOut = ledger.fromHub({ id: 1, method: 'elicitation/create' }).id;
  const cancelled = ledger.fromHub({ method: 'notifications/cancelled', params: { requestId: 1 } });
  expect(cancelled.params.requestId).toBe(timedOut);
});
