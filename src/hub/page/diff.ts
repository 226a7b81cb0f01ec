/** A change too long for its review or sync card to quote, for a person who has no terminal at hand. */
import * as z from 'zod';
import type { RunList } from '../../protocol/cards.ts';
import type { PageDiff } from '../../protocol/page.ts';
import { type Action, action } from '../action.ts';
import { HubError } from '../errors.ts';
import type { Registry } from '../registry.ts';
import { diffOf } from '../runs/evidence.ts';

const MAX_CHARACTERS = 200_000;

export function diffAction(registry: Registry): Action {
  return action({
    name: 'page_diff',
    description: "A run's changes at one commit.",
    input: z.object({ run: z.string().max(64), commit: z.string().regex(/^[0-9a-f]{40,64}$/) }),
    readOnly: true,
    access: 'out',
    async run({ run: id, commit }, call): Promise<PageDiff> {
      const { runs } = (await registry.call('runs_list', {}, call)) as RunList;
      const run = runs.find((candidate) => candidate.id === id);
      if (!run) throw new HubError('NOT_FOUND', `no run has the id ${id}`);
      const diff = await diffOf(run.workspaceRoot, run.base, commit);
      return { diff: diff.slice(0, MAX_CHARACTERS), isCut: diff.length > MAX_CHARACTERS };
    },
  });
}
