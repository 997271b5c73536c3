import { FRAMEWORKS, sixTurns } from "../../test/attachments/screenshots.ts";
import { figure, markdown } from "../markdown.ts";
import type { Outcome } from "../report.ts";
import type { Scores } from "../targets.ts";

/** What a thread with 20 screenshots of 1 MB costs a page, and what six turns at once on such threads cost a process. */
export async function study(): Promise<Outcome> {
  const scores: Scores = {};
  const rows: string[][] = [];
  for (const framework of FRAMEWORKS) {
    const { pageBytes, peakBytes } = await sixTurns(framework);
    const figures = { "KB to load": pageBytes / 1e3, "MB in use": peakBytes / 1e6 };
    for (const [label, value] of Object.entries(figures)) scores[label] = { ...scores[label], [framework]: { value } };
    rows.push([framework, ...Object.values(figures).map((value) => figure(value))]);
  }
  return { scores, text: markdown(["20 screenshots of 1 MB", ...Object.keys(scores)], rows) };
}
