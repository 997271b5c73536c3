import { type Thread, useUploads } from "haversack/react";
import {
  type ClipboardEvent,
  type DragEvent,
  type KeyboardEvent,
  type ReactNode,
  useEffect,
  useRef,
  useState,
} from "react";
import { Icon, IconButton } from "./controls.tsx";

interface TextBoxProps {
  label: string;
  text: string;
  setText(text: string): void;
  onEnter(): void;
}

export function TextBox({ label, text, setText, onEnter }: TextBoxProps): ReactNode {
  const box = useRef<HTMLTextAreaElement>(null);
  // On a phone, focus would bring up the keyboard, and Enter is the only way to a new line.
  const hasKeyboard = matchMedia("(hover: hover)").matches;
  useEffect(() => {
    if (hasKeyboard) box.current?.focus();
  }, [hasKeyboard]);
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== "Enter" || event.shiftKey || event.nativeEvent.isComposing || !hasKeyboard) return;
    event.preventDefault();
    onEnter();
  }
  return (
    <textarea
      ref={box}
      rows={1}
      dir="auto"
      aria-label={label}
      placeholder={label}
      value={text}
      onChange={(event) => setText(event.target.value)}
      onKeyDown={onKeyDown}
    />
  );
}

export function Composer({ thread, onSend }: { thread: Thread; onSend(): void }): ReactNode {
  const [text, setText] = useState("");
  const { uploads, isReady, add, remove, take } = useUploads({ id: thread.id });
  const picker = useRef<HTMLInputElement>(null);
  const canSend = thread.isLoaded && !thread.isBusy && isReady && (text.trim() !== "" || uploads.length > 0);

  function send(): void {
    if (!canSend) return;
    void thread.sendMessage(text.trim() ? { text, files: take() } : { files: take() });
    setText("");
    onSend();
  }

  function receive(event: DragEvent | ClipboardEvent): void {
    const data = "dataTransfer" in event ? event.dataTransfer : event.clipboardData;
    // Cells that are copied from a spreadsheet come as text and as a picture of it.
    if (data.files.length === 0 || (event.type === "paste" && data.types.includes("text/plain"))) return;
    event.preventDefault();
    add(data.files);
  }

  return (
    <form className="box" onPaste={receive} onDrop={receive} onDragOver={(event) => event.preventDefault()}>
      <ul className="uploads">
        {uploads.map(({ key, file, progress, part, error }) => (
          <li key={key} className={error ? "chip bad" : "chip"}>
            <Icon name="file" />
            <span>{file.name}</span>
            {error ? (
              <small role="alert">{error.message}</small>
            ) : (
              !part && <progress aria-label={file.name} value={progress} />
            )}
            <IconButton icon="close" label={`Remove ${file.name}`} onClick={() => remove(key)} />
          </li>
        ))}
      </ul>
      <input
        ref={picker}
        type="file"
        multiple
        hidden
        onChange={({ target }) => {
          add(target.files ?? []);
          target.value = "";
        }}
      />
      <div className="line">
        <IconButton icon="attach" label="Attach files" onClick={() => picker.current?.click()} />
        <TextBox label="Message" {...{ text, setText }} onEnter={send} />
        {thread.isBusy ? (
          <IconButton key="stop" icon="stop" label="Stop" className="primary" onClick={thread.stop} />
        ) : (
          <IconButton key="send" icon="send" label="Send" className="primary" disabled={!canSend} onClick={send} />
        )}
      </div>
    </form>
  );
}
