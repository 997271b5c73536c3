import type { Thread } from "haversack/react";
import type { ReactNode } from "react";
import { Dialog, Icon, Problem } from "./controls.tsx";
import { usePages } from "./use-pages.ts";

interface Props {
  thread: Thread;
  onClose(): void;
}

const sizeOf = (bytes = 0): string =>
  bytes < 1000 ? `${bytes} B` : bytes < 1e6 ? `${Math.round(bytes / 1000)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;

export function FilesDialog({ thread, onClose }: Props): ReactNode {
  const { all, error } = usePages(
    async (cursor) =>
      (await thread.session.files.list("", { recursive: true, cursor })) ?? { entries: [], version: "" },
    [thread.session, thread.isBusy],
  );
  const files = all?.flatMap(({ entries }) => entries).filter(({ type }) => type === "file");
  return (
    <Dialog title="Files" onClose={onClose}>
      <Problem error={error} />
      {files?.length === 0 && <p className="hint">This chat has no files.</p>}
      <ul className="listing">
        {files?.map(({ name, size }) => (
          <li key={name}>
            <Icon name="file" />
            <a href={thread.fileUrl(name)} target="_blank" rel="noreferrer">
              {name}
            </a>
            <small>{sizeOf(size)}</small>
          </li>
        ))}
      </ul>
    </Dialog>
  );
}

const LINES: Record<string, string> = { "+": "added", "-": "deleted", "@": "hint" };

const diffLine = (line: string, key: number): ReactNode => (
  <div key={key} className={LINES[line.charAt(0)]}>
    {line}
  </div>
);

export function ChangesDialog({ thread, messageId, onClose }: Props & { messageId: string }): ReactNode {
  const { all, error } = usePages((cursor) => thread.changes(messageId, cursor), [thread.session, messageId]);
  const changes = all?.flatMap((page) => page.changes);
  return (
    <Dialog title="What this reply changed" onClose={onClose}>
      <Problem error={error} />
      {changes?.length === 0 && <p className="hint">It left the files as they were.</p>}
      {changes?.map(({ path, kind, diff }) => (
        <section key={`${path} ${kind}`} className="change">
          <h3>
            {path} <small>{kind}</small>
          </h3>
          {diff?.includes("\n@@") && (
            <pre>
              {diff
                .slice(diff.indexOf("\n@@") + 1)
                .split("\n")
                .map(diffLine)}
            </pre>
          )}
        </section>
      ))}
    </Dialog>
  );
}
