import * as z from "zod";
import type { Progress } from "../../contract/calls.ts";
import { hasCode } from "../../contract/errors.ts";
import type { FileMatches, Listing, SearchQuery, Workspace } from "../../contract/files.ts";
import { contentTypeOf } from "../../files/content-type.ts";
import { directoryPrefix } from "../../files/paths.ts";
import type { Pattern } from "../../files/search/pattern.ts";
import { excerpt } from "../../wire/text.ts";
import { loosened, widened } from "../lenient/globs.ts";
import { spelt } from "../lenient/paths.ts";
import { withLooseAccents, withTypography } from "../lenient/patterns.ts";
import { patternOf, searchAnyText } from "../lenient/search.ts";
import { clip, cursorInput, fitting, paged } from "./output.ts";

const MAX_MATCH = 400;
const BEFORE_MATCH = 100;
const MAX_SUGGESTIONS = 5;

export const grepInput = {
  regex_pattern: z.string().describe("RE2 regular expression, matched line by line, ignoring case"),
  glob_pattern: z.string().optional().describe("Only names that match, such as *.md"),
  cursor: cursorInput,
};

/** The line or, of a long one, the stretch where its first match is. */
function aroundMatch(line: string, pattern: Pattern): string {
  if (line.length <= MAX_MATCH) return line;
  const [start, end] = pattern.locate(line);
  if (end <= MAX_MATCH || start <= BEFORE_MATCH) return clip(line, MAX_MATCH);
  const from = start - BEFORE_MATCH;
  return `…${excerpt(line, from, from + MAX_MATCH)}… [from column ${from} of ${line.length} characters]`;
}

const rowsOfFile = ({ path, snippet, matches }: FileMatches, pattern: Pattern): string[] => [
  `${spelt(path)} (first match: ${JSON.stringify(clip(snippet, MAX_MATCH))})`,
  ...matches.map(({ line, text }) => `${spelt(path)}:${line}\t${aroundMatch(text, pattern)}`),
];

/** A page of a search, a row to a match or to a file that was not searched. `hidden` is a file to leave out. */
async function grepRows(files: Workspace, query: SearchQuery, hidden?: string): Promise<Progress & { rows: string[] }> {
  const { results, skipped = [], cursor } = await searchAnyText(files, query);
  const pattern = patternOf(query);
  const rows = [
    ...results.filter(({ path }) => path !== hidden).flatMap((file) => rowsOfFile(file, pattern)),
    ...skipped.map(({ path, reason }) => `${spelt(path)} was not searched: ${reason}`),
  ];
  return { rows, cursor };
}

/** What to tell a model whose glob matched no name: how globs work, and what a looser one finds. */
export async function aboutGlob(files: Workspace, directory: string, glob: string): Promise<string> {
  const rules =
    "A glob starts in the directory and heeds case; * stays within a name, ** does not, and {a,b} is either.";
  const near = await files.list(directory, { glob: loosened(glob), limit: MAX_SUGGESTIONS }).catch((error) => {
    if (hasCode(error, "invalid_pattern", "invalid_request")) return null;
    throw error;
  });
  const names = near?.entries.map(({ name }) => JSON.stringify(directoryPrefix(directory) + name)) ?? [];
  return names.length ? `${rules} These come close: ${names.join(", ")}.` : rules;
}

/** Ways in which a pattern that compiles is often not the one that was meant. */
const MISREADINGS: [RegExp, string][] = [
  [/(?<!\\)\\[nr]/, "Lines are matched one by one, so a line break never matches."],
  [/(?<!\\)\\\|/, "Alternatives are written a|b; \\| is the character itself."],
  [/^\/.+\/[gims]*$/, "The slashes were taken as part of the pattern."],
  [/\w[([][^|]*[)\]]|\$[\w{]|\w\^\w|\?\w+=|\w \+ |\w\+\+/, "To find ( [ $ ^ + or ? itself, put a backslash before it."],
];

const isText = (name: string): boolean => /^text\/|json|xml$|yaml|toml/.test(contentTypeOf(name));

/** What to say of a search that found nothing: whether any file was searched, and what may have been missed. */
async function noMatches(files: Workspace, query: SearchQuery, givenGlob?: string): Promise<string> {
  const { path = "", glob, pattern } = query;
  const listing: Listing | null = await files.list(path, { glob, recursive: true });
  const names = listing?.entries.filter(({ type }) => type === "file").map(({ name }) => name) ?? [path];
  if (givenGlob && !names.length && !listing?.cursor) {
    return `No file matches glob_pattern, so nothing was searched. ${await aboutGlob(files, path, givenGlob)}`;
  }
  const notes = MISREADINGS.filter(([sign]) => sign.test(pattern)).map(([, note]) => note);
  if (listing?.cursor || !names.every(isText)) {
    notes.push("Binary files, such as pictures, PDFs and Office files, are not searched.");
  }
  return ["No matches.", ...notes].join(" ");
}

/** Where a search looks. `root` is where a shell shows the workspace, and `hidden` is a file to leave out. */
interface Within {
  path?: string;
  root?: string;
  hidden?: string;
}

/** One result of a grep tool. */
export function grep(
  files: Workspace,
  input: { regex_pattern: string; glob_pattern?: string; cursor?: string },
  { path, root, hidden }: Within,
): Promise<string> {
  const query = { pattern: withLooseAccents(input.regex_pattern), glob: widened(input.glob_pattern, root), path };

  async function none(): Promise<string> {
    const pattern = withTypography(query.pattern);
    const [verdict, near] = await Promise.all([
      noMatches(files, { ...query, pattern: input.regex_pattern }, input.glob_pattern),
      pattern === query.pattern ? undefined : grepRows(files, { ...query, pattern, limit: MAX_SUGGESTIONS }, hidden),
    ]);
    if (!near?.rows.length) return verdict;
    const lead = `No exact matches. These are the first with no-break spaces or curly quotes, by ${JSON.stringify(pattern)}:`;
    return [lead, ...near.rows.slice(0, fitting(near.rows))].join("\n");
  }

  return paged(input.cursor, none, (cursor) => grepRows(files, { ...query, cursor }, hidden));
}
