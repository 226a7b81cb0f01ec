/** Longer than any call that the hub lets wait. */
export const TOOL_TIMEOUT_S = 24 * 3600;

/** What each agent's entry for the hub has in common. */
export const HUB_SERVER = {
  kind: 'server',
  syntax: 'json',
  key: 'mcpServers',
  adds: "the hub's tools",
  isRequired: false,
  nextStep: 'Sessions that start from now on have the tools.',
} as const;
