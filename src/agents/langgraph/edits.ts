/** Makes one text from another: keep this many characters at the start, this many at the end, and put `text` between. */
export type Edit = readonly [start: number, end: number, text: string];

/** The edit is as short as the change when that lies in one place, as when a list or a map gains an item. */
export function editBetween(before: string, after: string): Edit {
  if (before === after) return [after.length, 0, ""];
  const most = Math.min(before.length, after.length);
  let start = 0;
  while (start < most && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  let end = 0;
  while (start + end < most && before.charCodeAt(before.length - 1 - end) === after.charCodeAt(after.length - 1 - end))
    end++;
  return [start, end, after.slice(start, after.length - end)];
}

function slice(pieces: readonly string[], from: number, to: number): string[] {
  const kept: string[] = [];
  let offset = 0;
  for (const piece of pieces) {
    const part = piece.slice(Math.max(from - offset, 0), Math.max(to - offset, 0));
    if (part) kept.push(part);
    offset += piece.length;
  }
  return kept;
}

/** The text that the edits make of an empty one. It stays in pieces until the end, so that no edit copies it. */
export function replay(edits: readonly Edit[]): string {
  let pieces: string[] = [];
  let length = 0;
  for (const [start, end, text] of edits) {
    if (start === length && !text) continue;
    pieces = [...slice(pieces, 0, start), text, ...slice(pieces, length - end, length)];
    length = start + text.length + end;
  }
  return pieces.join("");
}
