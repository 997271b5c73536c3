import type { Runtime } from "../../bucket/scope.ts";
import type { FileMatches, SearchResults } from "../../contract/files.ts";
import { excerpt } from "../../wire/text.ts";
import { decodeText, HOLDS_NUL, lineSpansOf, NOT_UTF8 } from "../text.ts";
import type { Pattern } from "./pattern.ts";

const SNIPPET_MARGIN = 50;

/** What one page may hold, in characters, with each line counted as a little more than its text. */
const PAGE_CHARACTERS = 2_000_000;
const LINE_OVERHEAD = 32;

/**
 * The most steps of the matcher for a page, for a line, and before other requests get a turn. The worst patterns take
 * about 25 ns a step, so a page stays within a Worker's CPU time and a line within a second.
 */
const PAGE_STEPS = 500_000_000;
const LINE_STEPS = 40_000_000;
const TURN_STEPS = 2_000_000;

/** RE2 keeps the states that it meets, up to 8 MiB. They are reserved over a search's first turns. */
const STATE_BYTES_PER_TURN = 2 * 1024 * 1024;
const GROWING_TURNS = 4;

/** One page of search results, filled file by file. */
export class Matches {
  private readonly results: FileMatches[] = [];
  private readonly skipped: NonNullable<SearchResults["skipped"]> = [];
  private characters = 0;
  private steps = 0;
  private pausedAt = 0;
  private turns = 0;
  private readonly pattern: Pattern;
  private readonly limit: number;
  private readonly context: number;
  private readonly runtime: Pick<Runtime, "clock" | "hold">;

  constructor(pattern: Pattern, limit: number, context: number, runtime: Pick<Runtime, "clock" | "hold">) {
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
  async add(path: string, content: Uint8Array, from: number): Promise<number | undefined> {
    const decoded = decodeText(content);
    if (decoded.kind === "nul") this.skip(path, `It ${HOLDS_NUL}.`);
    if (decoded.kind === "foreign") this.skip(path, `It ${NOT_UTF8}.`);
    if (decoded.kind !== "text" || !this.pattern.mayMatch(decoded.text)) return undefined;
    const { text } = decoded;
    let file: FileMatches | undefined;
    const before: string[] = [];
    for (const { number, start, end, next } of lineSpansOf(text)) {
      const line = text.slice(start, end);
      if (number >= from && this.isSpent) return number;
      if (this.steps - this.pausedAt >= TURN_STEPS) await this.pause();
      if (number >= from && this.tests(path, number, line)) {
        file ??= this.open(path, line);
        const counted = this.characters;
        const match = this.describe(number, line, before, text.slice(next));
        // A slice keeps the whole file in memory, which is worse than a copy unless it is most of the file.
        file.matches.push(this.characters - counted < text.length / 2 ? structuredClone(match) : match);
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

  private async pause(): Promise<void> {
    if (this.pattern.cost > 1 && ++this.turns <= GROWING_TURNS) await this.runtime.hold(STATE_BYTES_PER_TURN);
    this.pausedAt = this.steps;
    await this.runtime.clock.sleep(0);
  }

  private tests(path: string, number: number, line: string): boolean {
    const steps = (line.length + 1) * this.pattern.cost;
    if (steps > LINE_STEPS && this.pattern.cost > 1) {
      this.skip(path, `Line ${number} is too long for so complex a pattern.`);
      return false;
    }
    this.steps += steps;
    return this.pattern.test(line);
  }

  private open(path: string, line: string): FileMatches {
    const [start, end] = this.pattern.locate(line);
    this.steps += line.length * this.pattern.cost;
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
