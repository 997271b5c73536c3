import { type ComponentProps, type ReactNode, useEffect, useRef } from "react";

const ICONS = {
  menu: "M4 7h16M4 12h16M4 17h16",
  plus: "M12 5v14M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  pin: "M9 4h6l-1 6 4 4H6l4-4zM12 14v7",
  edit: "M4 20l1-4L16 5l3 3L8 19zM14 7l3 3",
  trash: "M5 7h14M10 7V4h4v3M7 7l1 13h8l1-13",
  rewind: "M9 5L4 10l5 5M4 10h10a5 5 0 0 1 0 10h-3",
  again: "M20 4v5h-5M19.5 9A8 8 0 1 0 20 13",
  previous: "M14 6l-6 6 6 6",
  next: "M10 6l6 6-6 6",
  down: "M12 5v14M6 13l6 6 6-6",
  send: "M12 19V5M6 11l6-6 6 6",
  stop: "M7 7h10v10H7z",
  attach: "M19 11l-7.5 7.5a4.5 4.5 0 0 1-6.4-6.4L13 4.3a3 3 0 0 1 4.3 4.3l-7.7 7.6a1.5 1.5 0 0 1-2.1-2.1L14 7.5",
  file: "M6 3h8l4 4v14H6zM14 3v4h4",
  folder: "M3 6h6l2 2h10v11H3z",
  share: "M12 15V4M8 8l4-4 4 4M5 13v7h14v-7",
  shell: "M5 7l5 5-5 5M13 17h6",
};

export const Icon = ({ name }: { name: keyof typeof ICONS }): ReactNode => (
  <svg viewBox="0 0 24 24" aria-hidden="true">
    <path d={ICONS[name]} />
  </svg>
);

type IconButtonProps = ComponentProps<"button"> & { icon: keyof typeof ICONS; label: string };

export const IconButton = ({ icon, label, className = "", ...rest }: IconButtonProps): ReactNode => (
  <button type="button" className={`icon ${className}`} aria-label={label} title={label} {...rest}>
    <Icon name={icon} />
  </button>
);

/** `fetch` fails with a TypeError when the network does. */
export const isOffline = (error?: Error): boolean => error?.cause instanceof TypeError;

export const Problem = ({ error }: { error?: Error }): ReactNode =>
  error && (
    <p className="notice bad" role="alert">
      {isOffline(error) ? "The server cannot be reached." : error.message}
    </p>
  );

export function Dialog({
  title,
  onClose,
  children,
}: {
  title: string;
  onClose(): void;
  children: ReactNode;
}): ReactNode {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => dialog.current?.showModal(), []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose} closedby="any">
      <header>
        <h2>{title}</h2>
        <IconButton icon="close" label="Close" onClick={() => dialog.current?.close()} />
      </header>
      {children}
    </dialog>
  );
}
