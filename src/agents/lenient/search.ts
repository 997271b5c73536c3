import pLimit from "p-limit";
import { toBytes } from "../../contract/bytes.ts";
import { hasCode } from "../../contract/errors.ts";
import type { SearchQuery, SearchResults, Workspace } from "../../contract/files.ts";
import { DEFAULT_LIMITS } from "../../contract/limits.ts";
import { Matches } from "../../files/search/matches.ts";
import { compilePattern, type Pattern } from "../../files/search/pattern.ts";
import { systemClock } from "../../wire/clock.ts";
import { readStoredText } from "./encodings.ts";

/** Each costs a request. Those beyond it stay among the skipped. */
const READ_PER_PAGE = 24;
const READ_AT_ONCE = 3;

type Skipped = NonNullable<SearchResults["skipped"]>[number];

/** The store has held the pattern to its own limits, which may be higher than the defaults. */
export const patternOf = (query: SearchQuery): Pattern =>
  compilePattern(query, { ...DEFAULT_LIMITS, patternLength: 2 ** 31, patternSize: 2 ** 31 });

async function searchAgain(files: Workspace, skipped: Skipped, matches: Matches): Promise<void> {
  const { path } = skipped;
  try {
    const { text } = await readStoredText(files, path);
    const line = await matches.add(path, toBytes(text.replaceAll("\0", "␀")), 1);
    if (line) matches.skip(path, `The results were full at line ${line}. Search it by itself.`);
  } catch (error) {
    if (hasCode(error, "not_text")) matches.skip(path, error.message.replace(`"${path}"`, "It"));
    else if (hasCode(error, "limit_exceeded")) matches.skip(path, skipped.reason);
    else if (!hasCode(error, "not_found")) throw error;
  }
}

/** A page of a search that also covers the text that only the tools take. */
export async function searchAnyText(files: Workspace, query: SearchQuery): Promise<SearchResults> {
  const page = await files.search(query);
  const { skipped = [] } = page;
  const isEncoding = ({ reason }: Skipped): boolean => /^It (is not UTF-8|holds a NUL)/.test(reason);
  const again = skipped.filter(isEncoding).slice(0, READ_PER_PAGE);
  if (!again.length) return page;
  const matches = new Matches(patternOf(query), READ_PER_PAGE, 0, { clock: systemClock, hold: async () => () => {} });
  await pLimit(READ_AT_ONCE).map(again, (each) => searchAgain(files, each, matches));
  const more = matches.page();
  const byPath = (a: { path: string }, b: { path: string }): number => (a.path < b.path ? -1 : 1);
  return {
    cursor: page.cursor,
    results: [...page.results, ...more.results].sort(byPath),
    skipped: [...skipped.filter((each) => !again.includes(each)), ...(more.skipped ?? [])].sort(byPath),
  };
}
