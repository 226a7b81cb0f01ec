import { printable } from '../../core/text.ts';

/** Keeps lines and tabs. A control or a direction override shows as a mark, so that it cannot disguise a request. */
export function visible(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(/[^\n\t]+/g, printable);
}

/** Someone else's text, whole. */
export function Quote({ text }: { text: string }) {
  return <pre class="quote">{visible(text)}</pre>;
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
