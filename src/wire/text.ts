const isLowSurrogate = (text: string, index: number): boolean => (text.charCodeAt(index) & 0xfc00) === 0xdc00;

/** `text.slice(start, end)`, drawn in where it would cut a character in two. */
export function excerpt(text: string, start: number, end: number): string {
  const from = Math.max(0, start);
  return text.slice(isLowSurrogate(text, from) ? from + 1 : from, isLowSurrogate(text, end) ? end - 1 : end);
}
