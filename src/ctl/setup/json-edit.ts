/**
 * Adds to and removes from a JSON document, leaving every other byte as it was; removal undoes an addition exactly.
 * jsonc-parser's own `modify` reformats the lines around an edit.
 */
import { type Node, type ParseError, type ParseOptions, parseTree, printParseErrorCode } from 'jsonc-parser';

export type JsonPath = readonly (string | number)[];

/** Throws where the agents' own parsers would. Comments are kept. */
export function parseDocument(text: string, options?: ParseOptions): Node {
  const errors: ParseError[] = [];
  // Blanked rather than cut, so that offsets hold.
  const root = parseTree(text.replace(/^\ufeff/, ' '), errors, options);
  const [error] = errors;
  if (error) {
    const line = text.slice(0, error.offset).split('\n').length;
    throw new Error(`it is not valid JSON (${printParseErrorCode(error.error)} on line ${line})`);
  }
  if (root?.type !== 'object') throw new Error('it is not a JSON object');
  return root;
}

/** Of a repeated key the last one counts, as in JSON.parse. */
export function nodeAt(root: Node, path: JsonPath): Node | undefined {
  return path.reduce<Node | undefined>((node, step) => {
    if (typeof step === 'number') return node?.type === 'array' ? node.children?.[step] : undefined;
    return node?.type === 'object'
      ? node.children?.findLast((entry) => entry.children?.[0]?.value === step)?.children?.[1]
      : undefined;
  }, root);
}

function endOf(node: Node): number {
  return node.offset + node.length;
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf('\n', offset) + 1))?.[0] ?? '';
}

export function replaceValue(text: string, node: Node, value: unknown): string {
  return text.slice(0, node.offset) + JSON.stringify(value) + text.slice(endOf(node));
}

/** Adds a last item to an array, or with `key` a last property to an object, in the file's own layout. */
export function append(text: string, container: Node, value: unknown, key?: string): string {
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const unit = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const outer = newline + indentAt(text, container.offset);
  const inner = outer + unit;
  const label = key === undefined ? '' : `${JSON.stringify(key)}: `;
  const item = inner + label + JSON.stringify(value, null, unit).replaceAll('\n', inner);
  const last = container.children?.at(-1);
  const at = last ? endOf(last) : container.offset + 1;
  // A comment at the end of a line stays with what it is about.
  const [tail = '', comma = '', comment = ''] = (last && /^(,?)([ \t]*\/\/[^\r\n]*)/.exec(text.slice(at))) || [];
  return text.slice(0, at) + (last ? `,${comment}${item}${comma}` : item + outer) + text.slice(at + tail.length);
}

/** White space and comments, up to the comma between two members. */
const UP_TO_COMMA = /^(?:\s|\/\/[^\n]*\n|\/\*(?:(?!\*\/).)*\*\/)*?(?=,)/s;

/** Removes an array's item, or the property that holds the value. */
export function remove(text: string, value: Node): string {
  const member = value.parent?.type === 'property' ? value.parent : value;
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const withoutComma = (rest: string) => {
    const gap = UP_TO_COMMA.exec(rest)?.[0] ?? '';
    return gap + rest.slice(gap.length + 1);
  };
  const [before, after] = [text.slice(0, member.offset), text.slice(endOf(member))];
  // The line break that ends a `//` comment must stay.
  const kept =
    /\/\/[^\n"]*\s*$/.test(before) && !/^,?[ \t]*\r?\n/.test(after) ? before : before.replace(/\r?\n[ \t]*$/, '');
  if (UP_TO_COMMA.test(after)) return kept + withoutComma(after);
  if (previous) return kept.slice(0, endOf(previous)) + withoutComma(kept.slice(endOf(previous))) + after;
  return kept + (kept.length === (member.parent?.offset ?? 0) + 1 ? after.replace(/^\r?\n[ \t]*/, '') : after);
}
