import type { VNode } from "preact";

const SIZE_UNITS = ["B", "kB", "MB", "GB"];

const TIME_UNITS = [
  ["day", 86_400_000],
  ["hour", 3_600_000],
  ["minute", 60_000],
] as const;

const MONTH_MS = 30 * 86_400_000;

const relative = new Intl.RelativeTimeFormat("en", { style: "short" });

export const countOf = (count: number): string => count.toLocaleString("en");

/** "1 entry", "2 entries". */
export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${countOf(count)} ${count === 1 ? one : many}`;

export const entriesOf = (count: number): string => counted(count, "entry", "entries");

/** A few names, and how many more there are. */
export function someOf(names: readonly string[]): string {
  const rest = names.length > 5 ? ` and ${countOf(names.length - 5)} more` : "";
  return (
    names
      .slice(0, 5)
      .map((name) => `“${name}”`)
      .join(", ") + rest
  );
}

export function sizeOf(bytes: number): string {
  const power = Math.min(SIZE_UNITS.length - 1, Math.floor(Math.log10(bytes || 1) / 3));
  return `${Number((bytes / 1000 ** power).toFixed(1))} ${SIZE_UNITS[power]}`;
}

function ageOf(date: Date): string {
  const age = Date.now() - date.getTime();
  if (age > MONTH_MS) return date.toLocaleDateString();
  const unit = TIME_UNITS.find(([, ms]) => age >= ms);
  return unit ? relative.format(-Math.floor(age / unit[1]), unit[0]) : "just now";
}

export function Age({ time }: { time: string }): VNode {
  const date = new Date(time);
  return (
    <time dateTime={time} title={date.toLocaleString()}>
      {ageOf(date)}
    </time>
  );
}
