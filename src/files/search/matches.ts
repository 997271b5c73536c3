import type { Runtime } from "../../bucket/scope.ts";
import type { FileMatches, SearchResults } from "../../contract/files.ts";
import { excerpt } from "../../wire/text.ts";
import { decodeText, lineSpansOf, NOT_UTF8 } from "../text.ts";
import type { Pattern } from "./pattern.ts";

const SNIPPET_MARGIN = 50;

/** What one page may hold, in characters, with each line counted as a little more than its text. */
const PAGE_CHARACTERS = 2_000_000;
const LINE_OVERHEAD = 32;

/** The most steps of the matcher for a page and for a line, so that the worst pattern stays within a Worker's CPU time. */
const PAGE_STEPS = 1_000_000_000;
const LINE_STEPS = PAGE_STEPS / 4;

/** One page of search results, filled file by file. */
export class Matches {
  private readonly results: FileMatches[] = [];
  private readonly skipped: NonNullable<SearchResults["skipped"]> = [];
  private characters = 0;
  private steps = 0;
  private readonly pattern: Pattern;
  private readonly limit: number;
  private readonly context: number;
  private readonly runtime?: Runtime;

  constructor(pattern: Pattern, limit: number, context: number, runtime?: Runtime) {
    this.runtime = runtime;
    this.pattern = pattern;
    this.limit = limit;
    this.context = context;
  }

  get isFull(): boolean {
    return this.results.length >= this.limit || this.isSpent;
  }

  private get isSpent(): boolean {
    return this.characters >= PAGE_CHARACTERS || this.steps >= PAGE_STEPS;
  }

  skip(path: string, reason: string): void {
    this.skipped.push({ path, reason });
    this.characters += path.length + reason.length;
  }

  /** Searches a file from line `from`. Returns the line to go on from, if the page filled before the file's end. */
  add(path: string, content: Uint8Array, from: number): number | undefined {
    const decoded = decodeText(content);
    if (decoded.kind === "foreign") this.skip(path, `It ${NOT_UTF8}.`);
    if (decoded.kind !== "text" || !this.pattern.mayMatch(decoded.text)) return undefined;
    const { text } = decoded;
    let file: FileMatches | undefined;
    const before: string[] = [];
    for (const { number, start, end, next } of lineSpansOf(text)) {
      const line = text.slice(start, end);
      if (number >= from && this.isSpent) return number;
      if (number >= from && this.tests(path, number, line)) {
        file ??= this.open(path, line);
        // A copy, because a slice would keep the whole file in memory.
        file.matches.push(structuredClone(this.describe(number, line, before, text.slice(next))));
      }
      if (this.context > 0 && before.push(line) > this.context) before.shift();
    }
    return undefined;
  }

  page(cursor?: string): SearchResults {
    return {
      results: this.results,
      ...(this.skipped.length > 0 && { skipped: this.skipped }),
      ...(cursor && { cursor }),
    };
  }

  private tests(path: string, number: number, line: string): boolean {
    const steps = line.length * this.pattern.cost;
    if (steps > LINE_STEPS) {
      this.skip(path, `Line ${number} is too long for so complex a pattern.`);
      return false;
    }
    this.steps += steps;
    return this.pattern.test(line);
  }

  private open(path: string, line: string): FileMatches {
    const [start, end] = this.pattern.locate(line);
    const snippet = structuredClone(excerpt(line, start - SNIPPET_MARGIN, end + SNIPPET_MARGIN));
    const file = { path, snippet, matches: [] };
    this.results.push(file);
    this.characters += snippet.length;
    return file;
  }

  private describe(line: number, text: string, before: string[], rest: string): FileMatches["matches"][number] {
    const after: string[] = [];
    for (const { start, end } of this.context > 0 ? lineSpansOf(rest) : []) {
      if (after.push(rest.slice(start, end)) === this.context) break;
    }
    for (const shown of [text, ...before, ...after]) this.characters += shown.length + LINE_OVERHEAD;
    return this.context > 0 ? { line, text, before: [...before], after } : { line, text };
  }
}
