import { createContext, type VNode } from "preact";
import { useContext, useMemo, useState } from "preact/hooks";
import { literalFinder } from "../../wire/literal.ts";
import { excerpt } from "../../wire/text.ts";
import { countOf } from "../parts/measures.tsx";
import { indented, isJson } from "./json.ts";

const FIRST_CHARACTERS = 20_000;

/** The words that a search has found in the entry that is being shown. Long text is shown at least that far. */
export const Sought = createContext<readonly string[]>([]);

/**
 * Text as it is. Unless a person `isTyped` it, JSON is laid out. Megabytes would stall the page, so long text comes in
 * steps.
 */
export function Plain({ text, isTyped }: { text: string; isTyped?: boolean }): VNode {
  const sought = useContext(Sought);
  const [length, setLength] = useState(
    () => FIRST_CHARACTERS + Math.max(0, ...sought.map((word) => literalFinder(word)(text))),
  );
  const shown = useMemo(() => (!isTyped && isJson(text) ? indented : String)(excerpt(text, 0, length)), [text, length]);
  return (
    <div class="plain">
      {isTyped ? <p class="typed">{shown}</p> : <pre>{shown}</pre>}
      {text.length > length && (
        <button type="button" class="more" onClick={() => setLength(length * 4)}>
          Show more ({countOf(text.length - length)} characters left)
        </button>
      )}
    </div>
  );
}
