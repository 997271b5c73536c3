/** As a `ref`: unlike the `autofocus` attribute, this works each time the element appears. */
export const focusOnMount = (element: HTMLElement | null): void => element?.focus({ preventScroll: true });

/** As `onKeyDown`: the up and down arrows move among the container's `data-item` elements. */
export function moveByArrows(event: KeyboardEvent): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  const items = [...(event.currentTarget as HTMLElement).querySelectorAll<HTMLElement>("[data-item]")];
  items[items.indexOf(event.target as HTMLElement) + step]?.focus();
  event.preventDefault();
}
