import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { Icon } from "../parts/icon.tsx";
import { Gist } from "../text/plain.tsx";

interface FoldProps {
  label?: string;
  /** Text whose start stands for the content while it is folded. */
  gist: string;
  note?: string;
  startsOpen?: boolean;
  children: ComponentChildren;
}

/** One line that opens. Its content is made only then. */
export function Fold({ label, gist, note, startsOpen = false, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {label && <strong class="clipped">{label}</strong>}
        <Gist text={gist} />
        {note && <span class="badge">{note}</span>}
      </summary>
      {isOpen && <div class="unfolded">{children}</div>}
    </details>
  );
}
