import { type RefObject, useCallback, useEffect, useRef, useState } from "react";

interface Following {
  /** For an element that scrolls, and has one child. */
  scroller: RefObject<HTMLDivElement | null>;
  isFollowing: boolean;
  follow(): void;
  /** Stops following, and scrolls to this element. */
  reveal(element: Element | null): void;
}

const NEAR_PIXELS = 40;

/** Keeps the end in view as the content grows, unless the reader has scrolled up. */
export function useFollowing(): Following {
  const scroller = useRef<HTMLDivElement>(null);
  const follows = useRef(true);
  const [isFollowing, setFollowing] = useState(true);

  const moveOn = useCallback(() => {
    if (follows.current) scroller.current?.scrollTo({ top: scroller.current.scrollHeight });
  }, []);
  const set = useCallback((value: boolean) => {
    follows.current = value;
    setFollowing(value);
  }, []);

  useEffect(() => {
    const element = scroller.current as HTMLDivElement;
    const listening = new AbortController();
    const { signal } = listening;
    let top = element.scrollTop;
    // A link must not move away between the press and the release of a click.
    let isPressed = false;
    function onScroll(): void {
      if (element.scrollHeight - element.scrollTop - element.clientHeight < NEAR_PIXELS) set(true);
      else if (element.scrollTop < top) set(false);
      top = element.scrollTop;
    }
    function onPointer({ type }: Event): void {
      isPressed = type === "pointerdown";
    }
    element.addEventListener("scroll", onScroll, { signal });
    for (const type of ["pointerdown", "pointerup", "pointercancel"]) addEventListener(type, onPointer, { signal });
    const sizes = new ResizeObserver(() => {
      // The reader may have scrolled in this very frame.
      if (element.scrollTop < top) onScroll();
      if (!isPressed) moveOn();
      top = element.scrollTop;
    });
    for (const each of [element, ...element.children]) sizes.observe(each);
    return () => {
      listening.abort();
      sizes.disconnect();
    };
  }, [moveOn, set]);

  const follow = useCallback(() => {
    set(true);
    moveOn();
  }, [moveOn, set]);
  const reveal = useCallback(
    (element: Element | null) => {
      const box = scroller.current as HTMLDivElement;
      element?.scrollIntoView({ block: "start" });
      set(box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_PIXELS);
    },
    [set],
  );
  return { scroller, isFollowing, follow, reveal };
}
