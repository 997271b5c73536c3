import { useLayoutEffect, useState } from "preact/hooks";
import type { Progress } from "../../contract/calls.ts";
import { HaversackError } from "../../contract/errors.ts";
import { pages } from "../../wire/steps.ts";
import { signal } from "./signal.ts";

/** How often what is on the screen is read again. A bucket cannot notify. */
export const POLL_MS = { files: 3_000, sessions: 10_000, afterFailure: 3_000 };

const inForeground = signal(!document.hidden);
document.addEventListener("visibilitychange", () => inForeground.set(!document.hidden));

/** Why the service refuses the token, until it has accepted another. */
export const refusal = signal<unknown>(undefined);

/** A tab in the background asks for nothing, so it costs nothing and holds no connection. Nor does one that is signed out. */
export const useIsLive = (): boolean => [inForeground.use(), refusal.use() === undefined].every(Boolean);

/** Whether a read that failed in this way is tried again by itself. */
export const mayPass = (error: unknown): boolean =>
  error instanceof HaversackError ? error.status >= 429 : error !== undefined;

const changes = signal(0);

/** Makes every polled query run now, after something has changed. */
export const refresh = (): void => changes.set(changes.get() + 1);

export interface Query<T> {
  /** The latest answer. It stays while the next is on its way, and when asking the same again fails. */
  data?: T;
  error?: unknown;
  /** Until there is an answer for the current inputs. */
  loading: boolean;
  retry(): void;
}

interface Answer<T> {
  data?: T;
  error?: unknown;
  inputs?: unknown[];
  attempt?: number;
}

/** Runs `load` when `inputs` change, again after a failure that may pass, and every `pollMs` if that is given. */
export function useQuery<T>(load: (signal: AbortSignal) => Promise<T>, inputs: unknown[], pollMs?: number): Query<T> {
  const [answer, setAnswer] = useState<Answer<T>>({});
  const [attempt, setAttempt] = useState(0);
  const isLive = useIsLive();
  const change = changes.use();
  const isAskedBy = (earlier: Answer<T>): boolean =>
    earlier.inputs !== undefined && inputs.every((input, index) => input === earlier.inputs?.[index]);
  const loading = !isAskedBy(answer) || answer.attempt !== attempt;

  useLayoutEffect(() => {
    const isDue = isLive && (pollMs !== undefined || answer.error !== undefined);
    if (!loading && !isDue) return;
    const stop = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    async function run(): Promise<void> {
      let outcome: Answer<T>;
      try {
        outcome = { data: await load(stop.signal) };
      } catch (error) {
        outcome = { error };
      }
      if (stop.signal.aborted) return;
      // An answer to other inputs must not pass for the one that failed.
      setAnswer((earlier) => ({ data: isAskedBy(earlier) ? earlier.data : undefined, ...outcome, inputs, attempt }));
      const wait = mayPass(outcome.error) ? POLL_MS.afterFailure : pollMs;
      if (isLive && wait) timer = setTimeout(run, wait);
    }
    void run();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [...inputs, attempt, isLive, pollMs, pollMs && change]);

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
