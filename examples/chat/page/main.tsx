import { useThreadList } from "haversack/react";
import { type ReactNode, StrictMode, useEffect, useMemo, useState, useSyncExternalStore } from "react";
import { createRoot } from "react-dom/client";
import { Problem } from "./controls.tsx";
import { Sidebar } from "./sidebar.tsx";
import { ThreadPane } from "./thread.tsx";

function onAddress(listener: () => void): () => void {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

function App(): ReactNode {
  // The address is `#chat=ID`, with `&message=ID` for a search result. Without one, the chat is new.
  const hash = useSyncExternalStore(onAddress, () => location.hash);
  const { id, message } = useMemo(() => {
    const address = new URLSearchParams(hash.slice(1));
    return { id: address.get("chat") || crypto.randomUUID(), message: address.get("message") };
  }, [hash]);
  const [search, setSearch] = useState("");
  const [isMenuOpen, setMenuOpen] = useState(false);
  const list = useThreadList({ search });
  const title = [...list.pinned, ...list.recent].find((thread) => thread.id === id)?.title;

  useEffect(() => {
    if (!location.hash.includes("chat=")) location.replace(`#chat=${id}`);
  }, [id]);
  useEffect(() => {
    document.title = title ?? "Haversack chat";
  }, [title]);

  return (
    <>
      <Sidebar {...{ list, search, setSearch }} current={id} isOpen={isMenuOpen} onClose={() => setMenuOpen(false)} />
      <ThreadPane {...{ id, title }} sought={message} onChange={list.refresh} onMenu={() => setMenuOpen(true)} />
    </>
  );
}

const root = createRoot(document.getElementById("app") as HTMLElement, { onUncaughtError: showFailure });

function showFailure(error: unknown): void {
  root.render(
    <div className="welcome">
      <Problem error={error as Error} />
      <a href="/">Start again</a>
    </div>,
  );
}

// This stands for your own sign-in.
const admitted = await fetch("/api/guest", { method: "PUT" }).catch(() => undefined);
if (admitted?.ok)
  root.render(
    <StrictMode>
      <App />
    </StrictMode>,
  );
else showFailure(new Error("The server cannot be reached."));
