import Papa from "papaparse";

/** The separators that are tried, with their names. */
export const SEPARATORS: Record<string, string> = { ",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar" };

/** Stands for no separator: each line is one cell. No text that is previewed holds it. */
export const NO_SEPARATOR = "\0";

/** Separated values, split at one separator. Cells are as they are written. */
export interface Split {
  rows: string[][];
  /** How many cells most rows have. */
  width: number;
  /** How many rows have another number. */
  uneven: number;
  hasStrayQuote: boolean;
}

/** Excel's way to name the separator, on a line of its own. */
const DECLARATION = /^"?sep=(.)"?\1*[ ]*(?:\r\n?|\n|$)/i;

/** With `isCut`, the text ends anywhere, so its last row is left out. */
export function splitAt(delimiter: string, text: string, isCut: boolean): Split {
  const body = text.replace(DECLARATION, "").replace(/\r\n?/g, "\n");
  const { data, errors } = Papa.parse<string[]>(body, { delimiter, newline: "\n" });
  if (isCut) data.pop();
  const rows = data.filter((row) => row.some((cell) => cell.trim()));
  const tally = new Map<number, number>();
  for (const { length } of rows) tally.set(length, (tally.get(length) ?? 0) + 1);
  const [width = 0, even = 0] = [...tally].sort((a, b) => b[1] - a[1] || b[0] - a[0])[0] ?? [];
  const hasStrayQuote = errors.some(({ row = 0 }) => row < data.length);
  return { rows, width, uneven: rows.length - even, hasStrayQuote };
}

/** The separators that suit the text best. More than one means that only a person can tell. */
export function separatorsOf(text: string, path: string, isCut: boolean): string[] {
  const declared = DECLARATION.exec(text)?.[1];
  if (declared) return [declared];
  const splits = Object.keys(SEPARATORS)
    .map((separator) => ({ separator, ...splitAt(separator, text, isCut) }))
    .filter(({ width }) => width > 1);
  if (/\.tsv$/i.test(path) && splits.some(({ separator }) => separator === "\t")) return ["\t"];
  const faultsOf = ({ uneven, hasStrayQuote }: Split): number => uneven + (hasStrayQuote ? 0.5 : 0);
  const fewest = Math.min(...splits.map(faultsOf));
  const best = splits.filter((split) => faultsOf(split) === fewest);
  // "Price" over "1,50" is one column, and a title over two columns looks the same.
  const mayBeOneColumn = best.every(({ rows, width }) => width === 2 && rows[0]?.length === 1);
  return [...best.map(({ separator }) => separator), ...(mayBeOneColumn ? [NO_SEPARATOR] : [])];
}
