import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { Choice } from "../parts/choice.tsx";
import { counted, countOf } from "../parts/measures.tsx";
import { NO_SEPARATOR, SEPARATORS, type Split, separatorsOf, splitAt } from "./separated.ts";

const MAX_CELLS = 20_000;

const NUMBER = /^[-+]?[$€£]?\d[\d.,]*%?$/;

const NAMES: Record<string, string> = { ...SEPARATORS, [NO_SEPARATOR]: "None" };

function gridOf({ rows: all, width, uneven, hasStrayQuote }: Split): VNode {
  let cells = 0;
  const fitting = all.filter((row) => {
    cells += row.length;
    return cells <= MAX_CELLS;
  });
  // Single cells above the first row of several are titles.
  const start = Math.max(
    0,
    fitting.findIndex((row) => row.length >= Math.min(width, 2)),
  );
  const [head = [], ...rows] = fitting.slice(start);
  const numeric = head.map((_, column) => rows.every((row) => !row[column] || NUMBER.test(row[column])));
  const rowOf = (row: string[], Cell: "th" | "td"): VNode => (
    <tr>
      {row.map((cell, column) => (
        <Cell key={column} class={numeric[column] ? "number" : undefined}>
          {cell}
        </Cell>
      ))}
    </tr>
  );
  return (
    <>
      {hasStrayQuote && <p class="cut">A quotation mark is out of place, so cells may run together. See the source.</p>}
      {uneven > start && (
        <p class="cut">
          Most rows have {counted(width, "cell")}, and {counted(uneven - start, "row has", "rows have")} another number.
          See the source.
        </p>
      )}
      {cells > MAX_CELLS && <p class="cut">These are the first {countOf(rows.length)} rows.</p>}
      <table class="grid">
        {start > 0 && <caption>{fitting.slice(0, start).join("\n")}</caption>}
        <thead>{rowOf(head, "th")}</thead>
        <tbody>{rows.map((row) => rowOf(row, "td"))}</tbody>
      </table>
    </>
  );
}

interface TableProps {
  text: string;
  path: string;
  isCut: boolean;
  /** What is shown while the separator is in doubt. */
  source: VNode;
}

/** Separated values. Where several separators fit, nothing is split until the reader has chosen one. */
export function Table({ text, path, isCut, source }: TableProps): VNode {
  const fitting = useMemo(() => separatorsOf(text, path, isCut), [text, isCut]);
  const [chosen, choose] = useState<string>();
  const separator = chosen ?? (fitting.length === 1 ? fitting[0] : undefined);
  const grid = useMemo(() => separator && gridOf(splitAt(separator, text, isCut)), [separator, text, isCut]);
  if (separator === undefined) {
    return (
      <>
        <p class="cut">
          More than one separator fits this file. Which is it?
          {fitting.map((option) => (
            <button key={option} type="button" onClick={() => choose(option)}>
              {NAMES[option]}
            </button>
          ))}
        </p>
        {source}
      </>
    );
  }
  const options = Object.entries({ ...NAMES, [separator]: NAMES[separator] ?? separator });
  return (
    <>
      <div class="settings">
        <Choice label="Separator" value={separator} options={options} onChoose={choose} />
      </div>
      {grid}
    </>
  );
}
