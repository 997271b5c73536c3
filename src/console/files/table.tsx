import Papa from "papaparse";
import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { countOf } from "../parts/measures.tsx";

const MAX_CELLS = 20_000;

const NUMBER = /^[-+]?[$€£]?\d[\d.,]*%?$/;

function tableOf(text: string): VNode {
  const { data } = Papa.parse<string[]>(text, { skipEmptyLines: "greedy" });
  let cells = 0;
  const [head = [], ...rows] = data.filter((row) => {
    cells += row.length;
    return cells <= MAX_CELLS;
  });
  const numeric = head.map((_, column) => rows.every((row) => !row[column] || NUMBER.test(row[column])));
  const align = (column: number): string | undefined => (numeric[column] ? "number" : undefined);
  return (
    <>
      <table class="grid">
        <thead>
          <tr>
            {head.map((cell, column) => (
              <th key={column} class={align(column)}>
                {cell}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row, index) => (
            <tr key={index}>
              {row.map((cell, column) => (
                <td key={column} class={align(column)}>
                  {cell}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
      {cells > MAX_CELLS && <p class="cut">These are the first {countOf(rows.length)} rows.</p>}
    </>
  );
}

/** Separated values, with the separator guessed. Cells are shown as they are written. */
export function Table({ text }: { text: string }): VNode {
  return useMemo(() => tableOf(text), [text]);
}
