/** What the stand-in agents do, as Claude Code would write it in its session file. Each loop repeats. */

export interface Step {
  readonly seconds: number;
  readonly status: 'busy' | 'idle' | 'waiting';
  readonly waitingFor?: string;
  readonly suspended?: boolean;
}

export interface Part {
  readonly folder: string;
  readonly name: string;
  readonly steps: readonly Step[];
  /** A `claude -p` run: it exits after its steps, and starts again this many seconds later. */
  readonly rerunAfter?: number;
}

export const CAST: readonly Part[] = [
  {
    folder: 'Projects/storefront',
    name: 'fix-checkout-rounding',
    steps: [
      { seconds: 2, status: 'busy' },
      { seconds: 6, status: 'waiting', waitingFor: 'permission prompt' },
      { seconds: 7, status: 'busy' },
      { seconds: 5, status: 'idle' },
    ],
  },
  {
    folder: 'Projects/billing-api',
    name: 'migrate-invoices-table',
    steps: [
      { seconds: 12, status: 'busy' },
      { seconds: 5, status: 'waiting', waitingFor: 'input needed' },
      { seconds: 9, status: 'busy' },
      { seconds: 4, status: 'idle' },
    ],
  },
  {
    folder: 'Projects/handbook',
    name: 'rewrite-install-guide',
    steps: [
      { seconds: 9, status: 'idle' },
      { seconds: 6, status: 'busy' },
    ],
  },
  {
    folder: 'dotfiles',
    name: 'tidy-shell-aliases',
    steps: [
      { seconds: 3, status: 'idle' },
      { seconds: 12, status: 'idle', suspended: true },
    ],
  },
  {
    folder: 'Projects/storefront',
    name: 'review-open-changes',
    steps: [{ seconds: 8, status: 'busy' }],
    rerunAfter: 6,
  },
];
