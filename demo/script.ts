/** What the stand-in agents do, as Claude Code would write it in its files. Each loop repeats. */

export interface Step {
  readonly seconds: number;
  readonly status: 'busy' | 'idle' | 'waiting';
  readonly waitingFor?: string;
  readonly suspended?: boolean;
  /** The main thread says this, and then calls the tool or, with none, ends its turn. */
  readonly says?: string;
  readonly calls?: string;
  /** Children that start, by role and task; that run a command; and that finish. */
  readonly spawns?: Readonly<Record<string, string>>;
  readonly childCalls?: readonly [role: string, command: string];
  readonly finishes?: readonly string[];
}

export interface Part {
  readonly folder: string;
  readonly name: string;
  readonly contextTokens: number;
  readonly steps: readonly Step[];
  /** A `claude -p` run: it exits after its steps, and starts again this many seconds later. */
  readonly rerunAfter?: number;
}

export const CAST: readonly Part[] = [
  {
    folder: 'Projects/storefront',
    name: 'fix-checkout-rounding',
    contextTokens: 84_000,
    steps: [
      {
        seconds: 2,
        status: 'busy',
        says: 'The totals differ because tax is rounded per line in the cart and per order at checkout. I have moved both to one function. Two agents are checking it now, and I will sum up when they finish.',
        spawns: { reviewer: 'Check the other callers', tester: 'Run the checkout suite' },
      },
      {
        seconds: 9,
        status: 'waiting',
        waitingFor: 'permission prompt',
        childCalls: ['tester', 'npm test -- checkout'],
      },
      { seconds: 5, status: 'busy', finishes: ['tester'] },
      { seconds: 6, status: 'idle', finishes: ['reviewer'], says: 'Both checks pass. Shall I open a pull request?' },
    ],
  },
  {
    folder: 'Projects/billing-api',
    name: 'migrate-invoices-table',
    contextTokens: 142_000,
    steps: [
      {
        seconds: 14,
        status: 'busy',
        says: 'Writing the migration in two steps, so that it can run without a lock.',
        calls: 'Edit',
      },
      {
        seconds: 5,
        status: 'waiting',
        waitingFor: 'input needed',
        says: 'One choice is yours.',
        calls: 'AskUserQuestion',
      },
      { seconds: 9, status: 'busy', says: 'Backfilling in batches of 5,000.', calls: 'Bash' },
      { seconds: 4, status: 'idle', says: 'The migration ran cleanly on the copy.' },
    ],
  },
  {
    folder: 'Projects/handbook',
    name: 'rewrite-install-guide',
    contextTokens: 31_000,
    steps: [
      { seconds: 12, status: 'idle', says: 'The guide now fits on one screen. Do you want the Windows section kept?' },
      { seconds: 6, status: 'busy', says: 'Checking every link.', calls: 'WebFetch' },
    ],
  },
  {
    folder: 'dotfiles',
    name: 'tidy-shell-aliases',
    contextTokens: 12_000,
    steps: [
      { seconds: 3, status: 'idle', says: 'Removed nine aliases that nothing uses.' },
      { seconds: 12, status: 'idle', suspended: true },
    ],
  },
  {
    folder: 'Projects/storefront',
    name: 'review-open-changes',
    contextTokens: 22_000,
    steps: [{ seconds: 10, status: 'busy', says: 'Reading the diff.', calls: 'Read' }],
    rerunAfter: 6,
  },
];
