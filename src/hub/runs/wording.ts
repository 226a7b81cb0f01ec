export function firstOf(items: readonly string[], most: number): string[] {
  return items.length > most ? [...items.slice(0, most), `and ${items.length - most} more`] : [...items];
}

export function listed(items: readonly string[]): string {
  return firstOf(items, 10).join(', ');
}

export function capitalised(name: string): string {
  return name.charAt(0).toUpperCase() + name.slice(1);
}

export function localTime(time: string): string {
  const isSoon = Date.parse(time) - Date.now() < 12 * 3_600_000;
  const day = isSoon ? {} : ({ weekday: 'short', day: 'numeric', month: 'short' } as const);
  return new Date(time).toLocaleString('en-GB', { ...day, hour: '2-digit', minute: '2-digit' });
}
