import { useState } from "preact/hooks";
import type { Progress } from "../../contract/calls.ts";
import { pages } from "../../wire/steps.ts";
import { type Query, useQuery } from "./query.ts";

/** Each step goes on until it has this many items or has made this many calls, since a search's pages may be empty. */
const STEP = { items: 20, calls: 10 };

export interface Paged<T> extends Query<T[]> {
  /** Present when there may be more. */
  more?: () => void;
}

/** A query over a paged call. It always starts from the first page, so that what it shows is of one moment. */
export function usePaged<P extends Progress, T>(
  loadPage: (cursor: string | undefined) => Promise<P>,
  itemsOf: (page: P) => T[],
  inputs: unknown[],
  pollMs?: number,
): Paged<T> {
  const [wanted, setWanted] = useState(STEP);

  async function collect(signal: AbortSignal): Promise<{ items: T[]; calls: number; isWhole: boolean }> {
    const found = { items: [] as T[], calls: 0, isWhole: false };
    for await (const page of pages(loadPage)) {
      found.items.push(...itemsOf(page));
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
