import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { excerpt } from "../../wire/text.ts";
import { countOf } from "../parts/measures.tsx";
import { indented, isJson } from "./json.ts";

const FIRST_CHARACTERS = 20_000;

/** Text as it is, or laid out if it is JSON. Megabytes would stall the page, so long text comes in steps. */
export function Plain({ text }: { text: string }): VNode {
  const [length, setLength] = useState(FIRST_CHARACTERS);
  const shown = useMemo(() => (isJson(text) ? indented : String)(excerpt(text, 0, length)), [text, length]);
  return (
    <div class="plain">
      <pre>{shown}</pre>
      {text.length > length && (
        <button type="button" class="more" onClick={() => setLength(length * 4)}>
          Show more ({countOf(text.length - length)} characters left)
        </button>
      )}
    </div>
  );
}
