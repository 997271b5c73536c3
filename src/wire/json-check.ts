// `JSON.parse` would do, but what it builds can take thirty times the memory of the text.

const code = (character: string): number => character.charCodeAt(0);

export const QUOTE = code('"');
export const BACKSLASH = code("\\");
export const COMMA = code(",");
export const COLON = code(":");
export const OPEN_ARRAY = code("[");
export const CLOSE_ARRAY = code("]");
export const OPEN_OBJECT = code("{");
export const CLOSE_OBJECT = code("}");

const SHORT_ESCAPES = new Set(Array.from('"\\/bfnrt', code));
const UNICODE_ESCAPE = /u[0-9a-fA-F]{4}/y;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;

export const isSpace = (unit: number | undefined): boolean => unit === 32 || unit === 10 || unit === 13 || unit === 9;

export function afterSpace(json: string, start: number): number {
  let index = start;
  while (index < json.length && isSpace(json.charCodeAt(index))) index++;
  return index;
}

function unexpected(json: string, index: number): never {
  const found = JSON.stringify(json.slice(index, index + 12));
  throw new SyntaxError(index < json.length ? `Unexpected ${found} at position ${index}` : "Unexpected end");
}

function after(expression: RegExp, json: string, index: number): number {
  expression.lastIndex = index;
  return expression.test(json) ? expression.lastIndex : unexpected(json, index);
}

function afterString(json: string, start: number): number {
  for (let index = start + 1; index < json.length; index++) {
    const unit = json.charCodeAt(index);
    if (unit === QUOTE) return index + 1;
    if (unit < 32) unexpected(json, index);
    if (unit === BACKSLASH && !SHORT_ESCAPES.has(json.charCodeAt(++index))) after(UNICODE_ESCAPE, json, index);
  }
  throw new SyntaxError(`Unterminated string at position ${start}`);
}

function afterKey(json: string, start: number): number {
  if (json.charCodeAt(start) !== QUOTE) unexpected(json, start);
  const colon = afterSpace(json, afterString(json, start));
  return json.charCodeAt(colon) === COLON ? afterSpace(json, colon + 1) : unexpected(json, colon);
}

/**
 * Checks JSON without building it, and throws a `SyntaxError` where `JSON.parse` would. It stops early, with the depth
 * so far, at nesting deeper than `maxDepth`.
 */
export function checkJson(json: string, maxDepth: number): { depth: number; values: number } {
  const closers: number[] = [];
  let depth = 0;
  let index = afterSpace(json, 0);
  for (let values = 1; ; values++) {
    if (closers[closers.length - 1] === CLOSE_OBJECT) index = afterKey(json, index);
    const first = json.charCodeAt(index);
    if (first === OPEN_ARRAY || first === OPEN_OBJECT) {
      const closer = first === OPEN_ARRAY ? CLOSE_ARRAY : CLOSE_OBJECT;
      depth = Math.max(depth, closers.push(closer));
      if (depth > maxDepth) return { depth, values };
      index = afterSpace(json, index + 1);
      if (json.charCodeAt(index) !== closer) continue;
    } else index = afterSpace(json, first === QUOTE ? afterString(json, index) : after(SCALAR, json, index));

    while (closers.length > 0 && json.charCodeAt(index) === closers[closers.length - 1]) {
      closers.pop();
      index = afterSpace(json, index + 1);
    }
    if (closers.length === 0) return index === json.length ? { depth, values } : unexpected(json, index);
    index = json.charCodeAt(index) === COMMA ? afterSpace(json, index + 1) : unexpected(json, index);
  }
}
