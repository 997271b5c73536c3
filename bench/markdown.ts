import type { Result } from "./runner.ts";

/** Results by row, then by contender. */
export type Grid = Record<string, Record<string, Result>>;

export function markdown(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [line(head), `|${"---|".repeat(head.length)}`, ...rows.map(line)].join("\n");
}

export const figure = (value: number, digits = 0): string =>
  value.toLocaleString("en", { minimumFractionDigits: digits, maximumFractionDigits: digits });

export function size(bytes: number): string {
  return bytes < 1e6 ? `${figure(bytes / 1e3)} KB` : `${figure(bytes / 1e6, 1)} MB`;
}

/** Milliseconds, then round trips in brackets. A dagger marks a figure from fewer than three runs. */
export function timeCell({ ms, depth, runs, remarks }: Result): string {
  return ms === undefined ? "" : [`${figure(ms)}${runs < 3 ? "†" : ""} (${figure(depth)})`, ...remarks].join(", ");
}

export function trafficCell({ requests, up, down, refused }: Result): string {
  return `${figure(requests)}${refused ? ` (${figure(refused)} refused)` : ""}, ${size(up + down)}`;
}

/** A column for each contender that has a figure, and a row for each scenario that has. */
export function gridOf(grid: Grid, names: readonly string[], corner: string, cell: (result: Result) => string): string {
  const columns = names.filter((name) => Object.values(grid).some((row) => row[name]));
  const rows = Object.entries(grid).map(([label, row]) => [
    label,
    ...columns.map((name) => (row[name] ? cell(row[name]) : "")),
  ]);
  return markdown(
    [corner, ...columns],
    rows.filter((row) => row.slice(1).some(Boolean)),
  );
}
