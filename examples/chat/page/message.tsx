import { isToolUIPart, type UIMessage } from "ai";
import type { Thread, Unsent } from "haversack/react";
import { type ReactNode, useState } from "react";
import { TextBox } from "./composer.tsx";
import { Icon, IconButton } from "./controls.tsx";
import { ChangesDialog } from "./files.tsx";
import { Markdown } from "./markdown.tsx";
import { ToolCall } from "./tool-call.tsx";

interface Props {
  thread: Thread;
  message: UIMessage;
}

function Parts({ thread, message }: Props): ReactNode {
  function show(part: UIMessage["parts"][number], key: number): ReactNode {
    if (isToolUIPart(part)) return <ToolCall key={key} thread={thread} call={part} />;
    if (part.type === "file") {
      const isPicture = /^image\/(png|jpeg|gif|webp)$/.test(part.mediaType);
      return (
        <a key={key} className={isPicture ? "picture" : "chip"} href={part.url} target="_blank" rel="noreferrer">
          {isPicture ? <img src={part.url} alt={part.filename} /> : <Icon name="file" />}
          {!isPicture && <span>{part.filename ?? "File"}</span>}
        </a>
      );
    }
    if (part.type === "reasoning" && part.text) {
      return (
        <details key={key} className="reasoning">
          <summary>Reasoning</summary>
          {part.text}
        </details>
      );
    }
    if (part.type !== "text") return null;
    // What a user typed is not Markdown: `2*3*4` keeps its stars.
    if (message.role !== "user") return <Markdown key={key} text={part.text} fileUrl={thread.fileUrl} />;
    return (
      <p key={key} className="typed" dir="auto">
        {part.text}
      </p>
    );
  }
  return message.parts.map(show);
}

function Editor({ thread, message, onClose }: Props & { onClose(): void }): ReactNode {
  const [text, setText] = useState(message.parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n"));
  const canSend = text.trim() !== "" && !thread.isBusy;
  function send(): void {
    if (!canSend) return;
    void thread.sendMessage({
      text,
      files: message.parts.filter((part) => part.type === "file"),
      messageId: message.id,
    });
    onClose();
  }
  return (
    <div className="box editor">
      <TextBox label="Edited message" {...{ text, setText }} onEnter={send} />
      <div className="buttons">
        <button type="button" onClick={onClose}>
          Cancel
        </button>
        <button type="button" className="primary" disabled={!canSend} onClick={send}>
          Save
        </button>
      </div>
    </div>
  );
}

function Versions({ thread, message, ids }: Props & { ids: string[] }): ReactNode {
  const at = ids.indexOf(message.id);
  const step = (icon: "previous" | "next", label: string, to?: string): ReactNode => (
    <IconButton {...{ icon, label }} disabled={!to || thread.isBusy} onClick={() => to && thread.switchBranch(to)} />
  );
  return (
    <span className="versions">
      {step("previous", "Previous version", ids[at - 1])}
      {at + 1} / {ids.length}
      {step("next", "Next version", ids[at + 1])}
    </span>
  );
}

export function Message({ thread, message, isSought }: Props & { isSought: boolean }): ReactNode {
  const [open, setOpen] = useState<"editor" | "changes">();
  const close = (): void => setOpen(undefined);
  const { id, role } = message;
  const { alternatives = [], changedFiles } = thread.marks.find((marks) => marks.id === id) ?? {};
  const outcome: "stopped" | "failed" | undefined = Object(message.metadata).haversack?.outcome;
  const isLast = thread.messages.at(-1)?.id === id;
  const disabled = thread.isBusy;

  if (open === "editor") return <Editor {...{ thread, message }} onClose={close} />;
  return (
    <article className={isSought ? `${role} sought` : role} aria-label={role === "user" ? "You" : "Assistant"}>
      <Parts {...{ thread, message }} />
      {outcome && (
        <p className="notice">
          {outcome === "stopped" ? "Stopped." : "This answer broke off."}
          {isLast && (
            <button type="button" disabled={disabled} onClick={() => thread.sendMessage()}>
              Continue
            </button>
          )}
        </p>
      )}
      <div className="actions" hidden={isLast && disabled && role !== "user"}>
        {alternatives.length > 1 && <Versions {...{ thread, message }} ids={alternatives} />}
        {role === "user" ? (
          <>
            <IconButton icon="edit" label="Edit" disabled={disabled} onClick={() => setOpen("editor")} />
            <IconButton
              icon="rewind"
              label="Rewind to before this"
              disabled={disabled}
              onClick={() => thread.rewind(id)}
            />
          </>
        ) : (
          <IconButton
            icon="again"
            label="Regenerate"
            disabled={disabled}
            onClick={() => thread.regenerate({ messageId: id })}
          />
        )}
        {changedFiles && (
          <button type="button" className="quiet" onClick={() => setOpen("changes")}>
            <Icon name="file" /> Changes
          </button>
        )}
      </div>
      {open === "changes" && <ChangesDialog thread={thread} messageId={id} onClose={close} />}
    </article>
  );
}

export const UnsentMessage = ({
  thread,
  unsent: { message, isEdit, error },
}: {
  thread: Thread;
  unsent: Unsent;
}): ReactNode => (
  <article className="user unsent" aria-label="Not saved">
    <Parts {...{ thread, message }} />
    <p className="notice bad" role="alert">
      <span>
        <b>{isEdit ? "Edit not saved." : "Not saved."}</b> {error.message}
      </span>
      <button type="button" disabled={thread.isBusy} onClick={() => thread.resend(message.id)}>
        Send again
      </button>
      <button type="button" onClick={() => thread.discard(message.id)}>
        Discard
      </button>
    </p>
  </article>
);
