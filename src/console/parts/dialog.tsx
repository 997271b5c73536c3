import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { messageOf } from "../../contract/errors.ts";
import { refresh } from "../state/query.ts";
import { signal } from "../state/signal.ts";
import { tell } from "./notice.tsx";
import { Failure } from "./status.tsx";

interface Question {
  title: string;
  detail?: string;
  field?: { label: string; value?: string; optional?: boolean };
  /** The word on the button that goes ahead. */
  verb: string;
  destroys?: boolean;
  /** The dialog stays open until this is done, and shows its error. */
  run(answer: string): Promise<unknown>;
}

const question = signal<Question | undefined>(undefined);

export function withdrawQuestion(): void {
  question.set(undefined);
}

// A question is about what was on the screen when it was asked.
addEventListener("hashchange", withdrawQuestion);

/** Asks before a change is made. */
export const ask: (question: Question) => void = question.set;

/** Asks before `name` is deleted. `loss` says what goes with it. */
export function askToDelete(name: string, run: Question["run"], loss = ""): void {
  ask({
    title: `Delete “${name}”?`,
    detail: `${loss} This cannot be undone.`.trim(),
    verb: "Delete",
    destroys: true,
    run,
  });
}

function OpenDialog({ title, detail, field, verb, destroys, run }: Question): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const input = useRef<HTMLInputElement>(null);
  const [{ busy, error }, setState] = useState<{ busy?: boolean; error?: unknown }>({});
  const close = (): void => dialog.current?.close();

  useLayoutEffect(() => {
    dialog.current?.showModal();
    input.current?.select();
    return withdrawQuestion;
  }, []);

  async function submit(event: SubmitEvent): Promise<void> {
    event.preventDefault();
    setState({ busy: true });
    const failed = (error: unknown): void => (dialog.current ? setState({ error }) : tell(messageOf(error), "failed"));
    await run(input.current?.value.trim() ?? "").then(close, failed);
    refresh();
  }

  return (
    <dialog
      ref={dialog}
      aria-label={title}
      onCancel={(event) => busy && event.preventDefault()}
      onClose={withdrawQuestion}
    >
      <form class="card" onSubmit={submit}>
        <h2>{title}</h2>
        {detail && <p>{detail}</p>}
        {field && (
          <label>
            {field.label}
            <input ref={input} defaultValue={field.value} required={!field.optional} />
          </label>
        )}
        {error !== undefined && <Failure error={error} />}
        <footer>
          <button type="button" disabled={busy} onClick={close}>
            Cancel
          </button>
          <button type="submit" class={destroys ? "danger" : "primary"} disabled={busy}>
            {busy ? "Working…" : verb}
          </button>
        </footer>
      </form>
    </dialog>
  );
}

export function Dialog(): VNode | undefined {
  const asked = question.use();
  return asked && <OpenDialog {...asked} />;
}
