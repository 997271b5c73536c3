import type { VNode } from "preact";
import { Action } from "../parts/icon.tsx";
import { countOf } from "../parts/measures.tsx";

/** `onJump` gets a position, or nothing for the end. */
export function Footer({ count, onJump }: { count: number; onJump(position?: number): void }): VNode {
  function submit(event: SubmitEvent): void {
    event.preventDefault();
    onJump(Number(new FormData(event.target as HTMLFormElement).get("position")));
  }

  return (
    <footer class="bar">
      <span class="clipped hint" role="status">
        {countOf(count)} {count === 1 ? "entry" : "entries"}
      </span>
      <form onSubmit={submit}>
        <input
          name="position"
          type="number"
          min={0}
          max={count - 1}
          required
          aria-label="Go to entry"
          placeholder="Go to #"
        />
      </form>
      <div class="actions labelled">
        <Action icon="start" label="First" onClick={() => onJump(0)} />
        <Action icon="end" label="Latest" onClick={() => onJump()} />
      </div>
    </footer>
  );
}
