import type { VNode } from "preact";

/** Strokes on a grid of 16. */
const PATHS = {
  archive: "M2 3h12v3H2zm1 3v7h10V6M6.5 8.5h3",
  back: "M10 3 5 8l5 5",
  bag: "M4 5h8a2 2 0 0 1 2 2v5a2 2 0 0 1-2 2H4a2 2 0 0 1-2-2V7a2 2 0 0 1 2-2M5 5a3 3 0 0 1 6 0M2 9h12M8 8v3",
  braces: "M6 2.5C3 2.5 5.5 8 2.5 8c3 0 .5 5.5 3.5 5.5M10 2.5c3 0 .5 5.5 3.5 5.5-3 0-.5 5.5-3.5 5.5",
  branch: "M4.5 2v12m0-4c0-3 7-1.5 7-6M9.5 5.5l2-2 2 2",
  changes: "M8 2.5v7M4.5 6h7M4.5 13h7",
  chat: "M2 3h12v8H7l-3 3v-3H2z",
  chevron: "m6 4 4 4-4 4",
  close: "m4 4 8 8m0-8-8 8",
  download: "M8 2v8M5 7l3 3 3-3M3 13.5h10",
  end: "M8 3v10M4 9l4 4 4-4",
  file: "M3.5 2h6l3 3v9h-9zM9 2v3.5h3.5",
  folder: "M1.5 3.5h5L8 5h6.5v8h-13z",
  fork: "M8 14V9L4 5V2m4 7 4-4V2",
  image: "M2 3h12v10H2zm0 8 4-4 5 6m-1.5-2L12 9l2 2M11 6h.01",
  leave: "M6 2.5H3v11h3M7 8h7m-3-3 3 3-3 3",
  link: "m6 10 4-4M7 4.5l1.5-1.5a3.18 3.18 0 0 1 4.5 4.5L11.5 9M9 11.5 7.5 13A3.18 3.18 0 0 1 3 8.5L4.5 7",
  newFolder: "M1.5 3.5h5L8 5h6.5v8h-13zM8 7.2v3.6M6.2 9h3.6",
  pencil: "m2.5 13.5.5-3L11 2.5 13.5 5l-8 8zM9.5 4 12 6.5",
  pin: "M5.5 2h5l-.5 4.5L12.5 10h-9L6 6.5zM8 10v4.5",
  redo: "M10.5 3l3 3-3 3m3-3h-7a3.5 3.5 0 0 0 0 7H9",
  search: "M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9m3.3 7.8L14 14",
  share: "M7 3H2.5v10.5H13V9M10 2h4v4m0-4L7.5 8.5",
  start: "M8 13V3M4 7l4-4 4 4",
  trash: "M2.5 4.5h11M6 4.5v-2h4v2m-6 0 .5 9h7l.5-9",
  undo: "M5.5 3l-3 3 3 3m-3-3h7a3.5 3.5 0 0 1 0 7H7",
  upload: "M8 10V2M5 5l3-3 3 3M3 13.5h10",
  uploadFolder: "M4 12H1.5V2.5h5L8 4h6.5v8H12M8 15V7M5.5 9.5 8 7l2.5 2.5",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }): VNode {
  return (
    <svg class={`icon icon-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

interface ActionProps {
  icon: IconName;
  label: string;
  onClick(): void;
  pressed?: boolean;
}

/** A button that shows an icon. Its label is its tooltip and its accessible name, and is shown where there is room. */
export function Action({ icon, label, onClick, pressed }: ActionProps): VNode {
  return (
    <button type="button" class="action" title={label} aria-label={label} aria-pressed={pressed} onClick={onClick}>
      <Icon name={icon} />
    </button>
  );
}
