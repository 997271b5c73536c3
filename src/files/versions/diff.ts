import { formatPatch, type StructuredPatchHunk, structuredPatch } from "diff";
import type { FileChange } from "../../contract/versions.ts";
import { decodeText } from "../text.ts";

/**
 * Comparing takes up to the lines times the edits. A Worker's clock stands still while it computes, so this bounds the
 * work by count: for one file, and for one page.
 */
const FILE_WORK = 20_000_000;
const MOST_EDITS = 1_000;
const PAGE_WORK = 2 * FILE_WORK;

const CONTEXT = 3;

/** What the diffs of one page have cost. */
export interface DiffWork {
  readonly isSpent: boolean;
  add(work: number): void;
}

export function diffWork(): DiffWork {
  let done = 0;
  return {
    get isSpent() {
      return done >= PAGE_WORK;
    },
    add(work) {
      done += work;
    },
  };
}

function textIn(bytes: Uint8Array): string | undefined {
  const decoded = decodeText(bytes);
  return decoded.kind === "text" ? decoded.bom + decoded.text : undefined;
}

const linesIn = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];

/** One hunk that replaces every line: right, if not the shortest. */
function wholesale(old: readonly string[], now: readonly string[]): StructuredPatchHunk {
  const signed = (sign: string, lines: readonly string[]): string[] =>
    lines.flatMap((line) =>
      line.endsWith("\n") ? sign + line.slice(0, -1) : [sign + line, "\\ No newline at end of file"],
    );
  const lines = [...signed("-", old), ...signed("+", now)];
  return { oldStart: 1, oldLines: old.length, newStart: 1, newLines: now.length, lines };
}

/** A diff as `git apply` takes it. Undefined unless both sides are text. */
export function unifiedDiff(
  { path, kind }: FileChange,
  before: Uint8Array,
  after: Uint8Array,
  work: DiffWork,
): string | undefined {
  const [old, now] = [textIn(before), textIn(after)];
  if (old === undefined || now === undefined) return undefined;
  const [oldLines, newLines] = [linesIn(old), linesIn(now)];
  const lines = oldLines.length + newLines.length;
  const maxEditLength = Math.min(MOST_EDITS, Math.floor(FILE_WORK / lines));
  const patch = old && now ? structuredPatch("", "", old, now, "", "", { context: CONTEXT, maxEditLength }) : undefined;
  const hunks = patch?.hunks ?? (lines > 0 ? [wholesale(oldLines, newLines)] : []);
  const edits = hunks.reduce((sum, hunk) => sum + hunk.lines.length, 0);
  if (old && now) work.add(Math.min(edits, maxEditLength) * Math.max(lines, 10 * Math.min(edits, maxEditLength)));
  const oldFileName = kind === "added" ? "/dev/null" : `a/${path}`;
  const newFileName = kind === "deleted" ? "/dev/null" : `b/${path}`;
  const headers = { includeIndex: false, includeUnderline: false, includeFileHeaders: true };
  return formatPatch({ oldFileName, newFileName, oldHeader: undefined, newHeader: undefined, hunks }, headers);
}
