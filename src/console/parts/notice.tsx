import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";
import { signal } from "../state/signal.ts";
import { Action } from "./icon.tsx";

const SHOWN_MS = 4_000;

/** Only news that all went well goes by itself. */
const notice = signal<{ text: string; kind: "busy" | "done" | "failed" } | undefined>(undefined);

const dismiss = (): void => notice.set(undefined);

export const tell = (text: string, kind: "done" | "failed"): void => notice.set({ text, kind });

/** Runs `work`, and tells that it is under way and then how it ended: by the text that it returns, or by its error. */
export async function announce(doing: string, work: () => Promise<string | undefined>): Promise<void> {
  notice.set({ text: doing, kind: "busy" });
  try {
    const text = await work();
    notice.set(text ? { text, kind: "done" } : undefined);
  } catch (error) {
    tell(messageOf(error), "failed");
  }
}

export function Notice(): VNode | null {
  const shown = notice.use();
  useEffect(() => dismiss, []);
  useEffect(() => {
    const timer = shown?.kind === "done" ? setTimeout(dismiss, SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [shown]);
  if (!shown) return null;
  return (
    <div class={`toast ${shown.kind}`}>
      <p>{shown.text}</p>
      <Action icon="close" label="Dismiss" onClick={dismiss} />
    </div>
  );
}
