/** The board as a few MCP tools. Each only picks among the routes' own handlers. */
import * as z from 'zod';
import { type Plan, ROLES } from '../../../protocol/board.ts';
import { type Action, action, type Call } from '../../action.ts';
import { HubError } from '../../errors.ts';
import type { Registry } from '../../registry.ts';
import type { Store } from '../../store.ts';

const VIEWS = {
  plans: 'kanban_plans',
  plan: 'kanban_plan',
  sendable: 'kanban_sendable',
  dependencies: 'kanban_dependencies',
  seats: 'seat_list',
  worktrees: 'worktree_list',
  reports: 'reports_list',
  workspaces: 'workspace_list',
} as const;

const PAGE_SIZE = 100;
const word = z.string().optional();
const words = z.array(z.string()).optional();
const complexity = z.number().optional().describe('1-10');

const withoutAbsent = (fields: object) =>
  Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined));

/** Only what says something, since a model pays for every word. */
function brief(plan: Plan): object {
  const unsaid = ['sessionId', 'updatedAt', 'planFile', 'status', 'worktreeStatus'];
  return Object.fromEntries(Object.entries(plan).filter(([name, value]) => value && !unsaid.includes(name)));
}

export function toolActions(registry: Registry, store: Store): Action[] {
  // Not through `registry.call`: the tool's own call has been admitted and recorded already.
  const run = (name: string, input: object, call: Call) => {
    const target = registry.get(name);
    return target.run(registry.parse(target, withoutAbsent(input)), call);
  };
  return [
    action({
      name: 'board_read',
      description:
        "Reads the shared board of plans. Cards show git's and the seats' real state. Columns: CREATED, PLAN REVIEWED, STAGING (the queue), LEAD|CODER|INTERN CODED, CODE REVIEWED, COMPLETED.",
      input: z.object({
        view: z
          .enum(Object.keys(VIEWS) as (keyof typeof VIEWS)[])
          .optional()
          .describe('Default: plan if planId, else plans'),
        planId: word,
        column: word,
        featureId: word,
        offset: z.number().int().min(0).optional(),
        workspaceRoot: word,
      }),
      readOnly: true,
      async run({ view: asked, offset, ...input }, call) {
        const view = asked ?? (input.planId ? 'plan' : 'plans');
        if (view !== 'plans') return { [view]: await run(VIEWS[view], { ...input, offset }, call) };
        const plans = (await run(VIEWS.plans, input, call)) as Plan[];
        return { total: plans.length, plans: plans.slice(offset, (offset ?? 0) + PAGE_SIZE).map(brief) };
      },
    }),
    action({
      name: 'board_create',
      description: 'Adds a plan to the board; with planIds, a feature that groups those plans.',
      input: z.object({ title: z.string(), body: word, complexity, files: words, planIds: words, workspaceRoot: word }),
      readOnly: false,
      run: ({ title, body, ...input }, call) =>
        input.planIds
          ? run('feature_create', { name: title, description: body, ...input }, call)
          : run('kanban_create', { title, body, ...input }, call),
    }),
    action({
      name: 'board_update',
      description: 'Moves or changes a card. dependsOn replaces its dependencies.',
      input: z.object({
        planId: z.string(),
        column: word,
        complexity,
        starred: z.boolean().optional(),
        dependsOn: words,
        checkpoint: word,
      }),
      readOnly: false,
      run({ planId, column, complexity, starred, dependsOn, checkpoint }, call) {
        const steps = Object.entries({
          kanban_depend: { dependsOn },
          kanban_complexity: { complexity },
          kanban_priority: { starred },
          kanban_checkpoint: { text: checkpoint },
          kanban_move: { targetColumn: column },
        }).filter(([, fields]) => Object.keys(withoutAbsent(fields)).length > 0);
        if (steps.length === 0) throw new HubError('BAD_INPUT', 'give something to change');
        return store.transaction(() =>
          Object.assign({}, ...steps.map(([name, fields]) => run(name, { planId, ...fields }, call))),
        );
      },
    }),
    action({
      name: 'board_dispatch',
      description:
        'Gives a plan to a seat of the role that its complexity or targetColumn picks, or to `seat`. With no plan, you take the next staged card.',
      input: z.object({
        plan: word,
        targetColumn: word,
        seat: word,
        worktree: z.boolean().optional(),
        workspaceRoot: word,
      }),
      readOnly: false,
      run: ({ seat, ...input }, call) =>
        input.plan
          ? run('kanban_dispatch', { seat, ...input }, call)
          : run('kanban_next', { from: seat, ...input }, call),
    }),
    action({
      name: 'board_complete',
      description: 'Marks a plan as finished, by default the one you hold. Commit first.',
      input: z.object({ planId: word, note: word }),
      readOnly: false,
      run: (input, call) => run('kanban_complete', input, call),
    }),
    action({
      name: 'board_seat',
      description:
        "Names you (or `session`) on the board and sets the role that cards are routed by. team: the lead's name.",
      input: z.object({
        name: word,
        role: z.enum([...ROLES, 'none']).optional(),
        team: word,
        session: word,
        workspaceRoot: word,
      }),
      readOnly: false,
      run: (input, call) => run('seat_set', input, call),
    }),
  ];
}
