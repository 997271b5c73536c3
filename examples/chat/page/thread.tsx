import { type Thread, useThread } from "haversack/react";
import { type ReactNode, useEffect, useState } from "react";
import { Composer } from "./composer.tsx";
import { IconButton, isOffline, Problem } from "./controls.tsx";
import { FilesDialog } from "./files.tsx";
import { Message, UnsentMessage } from "./message.tsx";
import { ShareDialog } from "./share.tsx";
import { useFollowing } from "./use-following.ts";

interface PaneProps {
  id: string;
  title?: string;
  /** The message that a search result leads to. */
  sought: string | null;
  onChange(): void;
  onMenu(): void;
}

const STARTERS = ["Plan three days in Lisbon", "Tell me a long story", "$ seq 1 5 | tee numbers.txt"];

const Welcome = ({ thread }: { thread: Thread }): ReactNode => (
  <div className="welcome">
    <h2>What shall we work on?</h2>
    <p className="hint">This chat and its files are kept in a bucket.</p>
    {STARTERS.map((text) => (
      <button key={text} type="button" onClick={() => thread.sendMessage({ text })}>
        {text}
      </button>
    ))}
  </div>
);

function Notices({ thread }: { thread: Thread }): ReactNode {
  const { files, rewound, isBusy, problem, unsent } = thread;
  const [undone] = rewound;
  return (
    <>
      {undone !== undefined && !isBusy && (
        <p className="notice">
          The chat and its files were rewound to here.
          <button type="button" onClick={() => thread.switchBranch(undone)}>
            Undo
          </button>
        </p>
      )}
      {!!files?.conflicts.length && (
        <p className="notice">Changed since, and left as they are: {files.conflicts.join(", ")}</p>
      )}
      {!!files?.skipped.length && <p className="notice">Some changes to the files could not be taken back.</p>}
      {!(isOffline(problem) && isOffline(unsent.at(-1)?.error)) && <Problem error={problem ?? thread.error} />}
    </>
  );
}

/** The hook outlasts a change of chat, and with it the unsent messages. All else starts afresh. */
export function ThreadPane({ id, ...props }: PaneProps): ReactNode {
  return <Pane key={id} thread={useThread({ id })} {...props} />;
}

function Pane({ thread, title, sought, onChange, onMenu }: Omit<PaneProps, "id"> & { thread: Thread }): ReactNode {
  const { messages, unsent, status, isLoaded, hasEarlier, loadEarlier } = thread;
  const [dialog, setDialog] = useState<"files" | "share">();
  const { scroller, isFollowing, follow, reveal } = useFollowing();

  // A turn moves its thread to the top of the list. The first one names it, a moment after the reply has begun.
  useEffect(() => {
    if (status === "submitted") return;
    onChange();
    const later = status === "streaming" ? setTimeout(onChange, 1500) : undefined;
    return () => clearTimeout(later);
  }, [status, onChange]);

  const isShown = messages.some((message) => message.id === sought);
  const first = messages[0]?.id;
  useEffect(() => {
    if (isShown) reveal(document.querySelector(".sought"));
  }, [sought, isShown, reveal]);
  useEffect(() => {
    if (sought && !isShown && hasEarlier && first) void loadEarlier();
  }, [sought, isShown, hasEarlier, first, loadEarlier]);

  const isEmpty = messages.length + unsent.length + thread.rewound.length === 0;
  return (
    <main>
      <header>
        <IconButton icon="menu" label="Show the chats" className="menu" onClick={onMenu} />
        <h1 dir="auto">{title ?? (isLoaded && isEmpty ? "New chat" : "")}</h1>
        <IconButton icon="folder" label="Files" onClick={() => setDialog("files")} />
        <IconButton icon="share" label="Share" disabled={!messages.length} onClick={() => setDialog("share")} />
      </header>
      <div className="scroller" ref={scroller}>
        <div className="messages" aria-busy={!isLoaded || thread.isBusy}>
          {hasEarlier && (
            <button type="button" className="quiet" onClick={loadEarlier}>
              Show earlier messages
            </button>
          )}
          {isLoaded && isEmpty && <Welcome thread={thread} />}
          {messages.map((message) => (
            <Message key={message.id} {...{ thread, message }} isSought={message.id === sought} />
          ))}
          {thread.isBusy && <span className="working" role="status" aria-label="Answering" />}
          {unsent.map((each) => (
            <UnsentMessage key={each.message.id} thread={thread} unsent={each} />
          ))}
          <Notices thread={thread} />
        </div>
      </div>
      <footer>
        {!isFollowing && <IconButton icon="down" label="Go to the end" className="to-end" onClick={follow} />}
        <Composer thread={thread} onSend={follow} />
      </footer>
      {dialog === "files" && <FilesDialog thread={thread} onClose={() => setDialog(undefined)} />}
      {dialog === "share" && <ShareDialog thread={thread} onClose={() => setDialog(undefined)} />}
    </main>
  );
}
