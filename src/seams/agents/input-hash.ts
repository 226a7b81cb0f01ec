function sortKeys(_key: string, value: unknown): unknown {
  if (value === null || typeof value !== 'object' || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}

/** Lets two mentions of a tool call be matched without keeping what it says. An empty input has no hash. */
export function inputHash(input: unknown): string | undefined {
  const json = JSON.stringify(input ?? {}, sortKeys);
  if (json === '{}' || json === '[]') return undefined;
  // Loaded on first use: it costs memory that a daemon without hooks never needs.
  return process.getBuiltinModule('node:crypto').hash('sha256', json).slice(0, 16);
}
