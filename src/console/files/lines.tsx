import type { VNode } from "preact";
import { countOf } from "../parts/measures.tsx";

const MAX_LINES = 5_000;

/** Text with its lines numbered. With `isCut`, its last line is known not to be whole. */
export function Lines({ text, isCut }: { text: string; isCut?: boolean }): VNode {
  const lines = text.replace(/(\r\n?|\n)$/, "").split(/\r\n?|\n/);
  return (
    <>
      {lines.length > MAX_LINES && <p class="cut">These are the first {countOf(MAX_LINES)} lines.</p>}
      <ol class="lines">
        {lines.slice(0, MAX_LINES).map((line, index) => (
          <li key={index}>{line}</li>
        ))}
      </ol>
      {isCut && lines.length <= MAX_LINES && <p class="cut">The last line is cut off here.</p>}
    </>
  );
}
