/** How near an end of the content, in screens, counts as about to reach it. */
const NEAR_SCREENS = 1.5;

/** Keeps the reader's place while rows come and go around it and pictures load. Safari does not do that by itself. */
export interface Keeper {
  /** Whether the view is at the log's end, and so moves with it. */
  isPinned: boolean;
  /** Whether the last row is the log's last. */
  holdsEnd: boolean;
  /** Call after the content has changed. */
  restore(scroller: HTMLElement): void;
  /** Call after the reader has scrolled. False if it was only `restore` that moved the view. */
  note(scroller: HTMLElement): boolean;
}

const roomBelow = (scroller: HTMLElement): number => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;

export function nearEnds(scroller: HTMLElement): { earlier: boolean; later: boolean } {
  const near = NEAR_SCREENS * scroller.clientHeight;
  return { earlier: scroller.scrollTop < near, later: roomBelow(scroller) < near };
}

export function keepPlace(isPinned: boolean): Keeper {
  /** The rows from the top of the view down, with where each was. The first may be gone after a change. */
  let anchors: [row: HTMLElement, top: number][] = [];
  let known = -1;

  function remember(scroller: HTMLElement): void {
    known = scroller.scrollTop;
    keeper.isPinned ||= keeper.holdsEnd && roomBelow(scroller) < 8;
    const rows = [...scroller.querySelectorAll("article")].filter((row) => row.offsetTop + row.offsetHeight > known);
    anchors = rows.map((row) => [row, row.offsetTop - known]);
  }

  const keeper: Keeper = {
    isPinned,
    holdsEnd: false,
    restore(scroller) {
      const [row, top = 0] = anchors.find(([row]) => row.isConnected) ?? [];
      const wanted = keeper.isPinned ? scroller.scrollHeight : row && row.offsetTop - top;
      // Setting it needlessly would stop a smooth scroll.
      if (wanted !== undefined && Math.abs(wanted - known) >= 1) scroller.scrollTop = wanted;
      remember(scroller);
    },
    note(scroller) {
      if (scroller.scrollTop === known) return false;
      keeper.isPinned = false;
      remember(scroller);
      return true;
    },
  };
  return keeper;
}
