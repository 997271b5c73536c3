import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { excerpt } from "../../wire/text.ts";
import { Icon } from "../parts/icon.tsx";

const GIST_LENGTH = 200;

/** The start of a text, marked as such. */
export const gistOf = (text: string): string =>
  text.length > GIST_LENGTH ? `${excerpt(text, 0, GIST_LENGTH)}…` : text;

interface FoldProps {
  label?: string;
  /** Text whose start stands for the content while it is folded. */
  gist: string;
  note?: string;
  startsOpen: boolean;
  children: ComponentChildren;
}

/** One line that opens. Its content is made only then. */
export function Fold({ label, gist, note, startsOpen, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {label && <strong>{label}</strong>}
        <span class="clipped gist">{gistOf(gist)}</span>
        {note && <span class={`badge ${note}`}>{note}</span>}
      </summary>
      {isOpen && <div class="unfolded">{children}</div>}
    </details>
  );
}
