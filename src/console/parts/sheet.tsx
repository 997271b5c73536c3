import type { ComponentChildren, VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { go, hrefWith } from "../state/address.ts";
import { Action } from "./icon.tsx";

export const closeSheet = (): void => go(hrefWith({}));

function closeByEscape({ key, target }: KeyboardEvent): void {
  if (key === "Escape" && !(target as Element).closest("dialog, .search, .sign-in")) closeSheet();
}

interface SheetProps {
  /** What kind of thing it shows. */
  label: string;
  title: string;
  facts?: ComponentChildren;
  actions?: ComponentChildren;
  /** Stays in view above the content. */
  banner?: ComponentChildren;
  children: ComponentChildren;
}

/** Something that is laid over the transcript. */
export function Sheet({ label, title, facts, actions, banner, children }: SheetProps): VNode {
  const body = useRef<HTMLDivElement>(null);
  // Noted while rendering, since the transcript loses the focus as it is covered.
  const [opener] = useState(document.activeElement as HTMLElement | null);

  useEffect(() => {
    // The tree keeps the focus, so that the arrows go on to the next file.
    if (!document.activeElement?.closest(".tree")) body.current?.focus();
    addEventListener("keydown", closeByEscape);
    return () => {
      removeEventListener("keydown", closeByEscape);
      setTimeout(() => document.activeElement === document.body && opener?.focus({ preventScroll: true }));
    };
  }, []);

  return (
    <section class="sheet column" aria-label={label}>
      <header class="bar">
        <Action icon="back" label={`Close ${label.toLowerCase()}`} onClick={closeSheet} />
        <div class="heading">
          <h1>{title}</h1>
          <small>{facts}</small>
        </div>
      </header>
      {actions && <div class="toolbar labelled">{actions}</div>}
      {banner}
      <div class="scrolls" ref={body} tabIndex={-1}>
        {children}
      </div>
    </section>
  );
}
