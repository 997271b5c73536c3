import Papa from "papaparse";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { countOf } from "../parts/measures.tsx";

const MAX_CELLS = 20_000;

const NUMBER = /^[-+]?[$€£]?\d[\d.,]*%?$/;

function tableOf(text: string): VNode {
  const { data, errors } = Papa.parse<string[]>(text, { skipEmptyLines: "greedy" });
  let cells = 0;
  const [head = [], ...rows] = data.filter((row) => {
    cells += row.length;
    return cells <= MAX_CELLS;
  });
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
      {errors.some(({ type }) => type === "Quotes") && (
        <p class="cut">A quotation mark is out of place, so cells may run together. See the source.</p>
      )}
      <table class="grid">
        <thead>{rowOf(head, "th")}</thead>
        <tbody>{rows.map((row) => rowOf(row, "td"))}</tbody>
      </table>
      {cells > MAX_CELLS && <p class="cut">These are the first {countOf(rows.length)} rows.</p>}
    </>
  );
}

/** Separated values, with the separator guessed. Cells are shown as they are written. */
export function Table({ text }: { text: string }): VNode {
  return useMemo(() => tableOf(text), [text]);
}
