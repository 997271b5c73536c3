const PADDING = "x".repeat(34_000);

/** Names the write that made it, so no two are alike. Parsing it and writing it out again would change its bytes. */
export const entryOf = (id: string, write: number, size = 0) =>
  `{"id":"${id}","by":${write},"2":1.0,"text":"\\u00e9é${PADDING.slice(0, size)}"}`;

export const isEntry = (line: string) => line.startsWith('{"id":"');

export const idOf = (entry: string) => entry.slice(7, entry.indexOf('"', 7));

export const writerOf = (entry: string) => Number(/"by":(\d+)/.exec(entry)?.[1]);

/** A short name that is as unique as the entry. */
export const labelOf = (entry: string) => `${idOf(entry)}/${writerOf(entry)}`;

export const show = (entries: readonly string[]) => `[${entries.map(labelOf).join(" ")}]`;

export const same = (these: readonly string[], those: readonly string[]) =>
  these.length === those.length && these.every((entry, position) => entry === those[position]);
