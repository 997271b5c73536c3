import type { Thread } from "haversack/react";
import { type ReactNode, useState } from "react";
import { Dialog, Problem } from "./controls.tsx";
import { usePages } from "./use-pages.ts";

export function ShareDialog({ thread: { session }, onClose }: { thread: Thread; onClose(): void }): ReactNode {
  const [files, setFiles] = useState(false);
  const [last, setLast] = useState<{ error?: Error }>({});
  const [isWorking, setWorking] = useState(false);
  const [copied, setCopied] = useState<string>();
  const { all, error } = usePages((cursor) => session.shares({ cursor }), [session, last]);

  async function attempt(work: () => Promise<unknown>): Promise<void> {
    setWorking(true);
    setLast(
      await work().then(
        () => ({}),
        (error: Error) => ({ error }),
      ),
    );
    setWorking(false);
  }
  const copy = (url: string): Promise<void> =>
    attempt(async () => navigator.clipboard.writeText(url).then(() => setCopied(url)));

  return (
    <Dialog title="Share this chat" onClose={onClose}>
      <p className="hint">Anyone with the link can read the messages so far. Later ones stay private.</p>
      <div className="buttons">
        <label>
          <input type="checkbox" checked={files} onChange={(event) => setFiles(event.target.checked)} /> Also show the
          files, as they change
        </label>
        <button
          type="button"
          className="primary"
          disabled={isWorking}
          onClick={() => attempt(() => session.share({ files }))}
        >
          Create link
        </button>
      </div>
      <Problem error={last.error ?? error} />
      <ul className="listing">
        {all
          ?.flatMap(({ shares }) => shares)
          .map(({ id, url, count, files }) => (
            <li key={id}>
              <a href={url} target="_blank" rel="noreferrer">
                {count === 1 ? "1 message" : `${count} messages`}
                {files && " and the files"}
              </a>
              <button type="button" onClick={() => copy(url)}>
                {copied === url ? "Copied" : "Copy link"}
              </button>
              <button type="button" disabled={isWorking} onClick={() => attempt(() => session.unshare(id))}>
                Revoke
              </button>
            </li>
          ))}
      </ul>
    </Dialog>
  );
}
