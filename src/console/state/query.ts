import { useLayoutEffect, useState } from "preact/hooks";
import type { Progress } from "../../contract/calls.ts";
import { pages } from "../../wire/steps.ts";
import { signal } from "./signal.ts";

/** How often what is on the screen is read again. A bucket cannot notify. */
export const POLL_MS = { files: 3_000, sessions: 10_000 };

/** A tab in the background asks for nothing, so it costs nothing and holds no connection. */
export const inForeground = signal(!document.hidden);
document.addEventListener("visibilitychange", () => inForeground.set(!document.hidden));

const changes = signal(0);

/** Makes every polled query run now, after this page has changed something. */
export const refresh = (): void => changes.set(changes.get() + 1);

export interface Query<T> {
  /** The latest answer. It stays while the next is on its way, and when that fails. */
  data?: T;
  error?: unknown;
  /** Until there is an answer for the current inputs. */
  loading: boolean;
  retry(): void;
}

/** Runs `load` when `inputs` change, and again every `pollMs` if that is given. */
export function useQuery<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[], pollMs?: number): Query<T> {
  const [answer, setAnswer] = useState<{ data?: T; error?: unknown; inputs?: unknown[] }>({});
  const [attempt, setAttempt] = useState(0);
  const interval = inForeground.use() ? pollMs : undefined;
  const change = changes.use();
  const asked = [...inputs, attempt];

  useLayoutEffect(() => {
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    async function run(): Promise<void> {
      let outcome: typeof answer;
      try {
        outcome = { data: await load(stop.signal) };
      } catch (error) {
        outcome = { error };
      }
      if (stop.signal.aborted) return;
      setAnswer(({ data }) => ({ data, ...outcome, inputs: asked }));
      if (interval) timer = setTimeout(run, interval);
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [...asked, interval, interval && change]);

  const loading = asked.some((input, index) => input !== answer.inputs?.[index]);
  return {
    data: answer.data,
    error: loading ? undefined : answer.error,
    loading,
    retry: () => setAttempt(attempt + 1),
  };
}

/** Each step goes on until it has this many items or has made this many calls, since a search's pages may be empty. */
const STEP = { items: 20, calls: 10 };

export interface Paged<T> extends Query<T[]> {
  /** Present when there may be more. */
  more?: () => void;
}

/** The items in each page's `field`. It always starts from the first page, so that what it shows is of one moment. */
export function usePaged<Field extends string, Page extends Progress & Record<Field, unknown[]>>(
  loadPage: (cursor: string | undefined) => Promise<Page>,
  field: Field,
  inputs: unknown[],
  pollMs?: number,
): Paged<Page[Field][number]> {
  const [wanted, setWanted] = useState(STEP);

  async function collect(signal: AbortSignal): Promise<{ items: unknown[]; calls: number; isWhole: boolean }> {
    const found = { items: [] as unknown[], calls: 0, isWhole: false };
    for await (const page of pages(loadPage)) {
      found.items.push(...page[field]);
      found.isWhole = page.cursor === undefined;
      if (++found.calls >= wanted.calls || found.items.length >= wanted.items || signal.aborted) break;
    }
    return found;
  }

  const { data, ...query } = useQuery(collect, [...inputs, wanted], pollMs);
  if (!data || data.isWhole) return { ...query, data: data?.items };
  const more = (): void => setWanted({ items: data.items.length + STEP.items, calls: data.calls + STEP.calls });
  return { ...query, data: data.items, more };
}
