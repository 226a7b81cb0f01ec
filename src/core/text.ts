/** Controls, line separators and direction overrides: characters that act on a terminal instead of showing. */
const ACTIVE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** The one sanitiser for other people's text: folder, session and agent names. */
export function printable(text: string): string {
  return text.replace(ACTIVE, '\ufffd');
}

/** JSON that parses back to the same value and is safe to print. JSON.stringify escapes only the C0 controls. */
export function printableJson(value: unknown, indent?: number): string {
  return JSON.stringify(value, null, indent).replace(
    /[\u007f-\u009f\u2028\u2029\u202a-\u202e\u2066-\u2069]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

export function abbreviateHome(path: string, home: string): string {
  return home.length > 1 && (path === home || path.startsWith(`${home}/`)) ? `~${path.slice(home.length)}` : path;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
