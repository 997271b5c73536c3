import { useCallback, useEffect, useMemo, useState } from "react";
import type { Progress } from "../contract/calls.ts";
import type { SessionChanges, SessionInfo, SessionMatch, User } from "../contract/store.ts";
import { sleep } from "../wire/clock.ts";
import { type Connection, userAt, useServer } from "./connection.ts";
import { onReturn } from "./on-return.ts";

/** What a sidebar shows. */
export interface ThreadListOptions extends Connection {
  /** What the user has typed into the search box. */
  search?: string;
}

/** A user's threads, most recently active first. Its methods report a failure in `problem`. */
export interface ThreadList {
  pinned: SessionInfo[];
  /** Those that are not pinned. */
  recent: SessionInfo[];
  /** The titles and messages that `search` finds. Absent while there is no search, or no answer to it yet. */
  matches?: SessionMatch[];
  /** False until the first list has arrived. */
  isLoaded: boolean;
  /** Whether `loadMore` may add to `matches` or, without a search, to `recent`. */
  hasMore: boolean;
  problem?: Error;
  loadMore(): void;
  /** Reads the list again. Call it when a turn begins and ends, since that moves and names its thread. */
  refresh(): void;
  pin(id: string, pinned: boolean): Promise<void>;
  rename(id: string, title: string): Promise<void>;
  /** Deletes the thread with its files and shares. False if that failed. */
  remove(id: string): Promise<boolean>;
}

const PAGE = 50;
const TYPING_PAUSE_MS = 200;

/** At least `count` items, if there are that many. A page may be short and still have a cursor. */
async function gather<Page extends Progress, Item>(
  count: number,
  signal: AbortSignal,
  read: (options: { limit: number; cursor?: string }) => Promise<Page>,
  itemsOf: (page: Page) => Item[],
): Promise<{ items: Item[]; hasMore: boolean }> {
  const items: Item[] = [];
  let cursor: string | undefined;
  do {
    signal.throwIfAborted();
    const page = await read({ limit: PAGE, cursor });
    items.push(...itemsOf(page));
    cursor = page.cursor;
  } while (cursor !== undefined && items.length < count);
  return { items, hasMore: cursor !== undefined };
}

type Found = Partial<Pick<ThreadList, "pinned" | "recent" | "matches" | "isLoaded" | "hasMore">> & { text?: string };

async function find(user: User, text: string, count: number, signal: AbortSignal): Promise<Found> {
  if (text) {
    await sleep(TYPING_PAUSE_MS, signal);
    const found = await gather(
      count,
      signal,
      (page) => user.search({ ...page, text }),
      ({ matches }) => matches,
    );
    return { text, matches: found.items, hasMore: found.hasMore };
  }
  const listed = (most: number, pinned: boolean): Promise<{ items: SessionInfo[]; hasMore: boolean }> =>
    gather(
      most,
      signal,
      (page) => user.sessions({ ...page, where: pinned ? { pinned } : undefined }),
      ({ sessions }) =>
        sessions.filter(({ metadata }) => (metadata?.pinned === true) === pinned && metadata?.archived !== true),
    );
  const [pinned, recent] = await Promise.all([listed(Number.POSITIVE_INFINITY, true), listed(count, false)]);
  return { text, pinned: pinned.items, recent: recent.items, hasMore: recent.hasMore, isLoaded: true };
}

/**
 * A sidebar: the user's pinned and recent threads, and a search of all their messages. A pin is `pinned: true` in the
 * session's metadata. A thread with `archived: true` is in neither list, and the search still finds it.
 *
 * @example
 * const { pinned, recent, matches, pin } = useThreadList({ search });
 */
export function useThreadList(options: ThreadListOptions = {}): ThreadList {
  const server = useServer(options);
  const user = useMemo(() => userAt(server), [server]);
  const text = options.search?.trim() ?? "";
  const [wanted, setWanted] = useState({ count: PAGE });
  const [found, setFound] = useState<Found>({});
  const [readFailure, setReadFailure] = useState<Error>();
  const [changeFailure, setChangeFailure] = useState<Error>();
  const refresh = useCallback(() => setWanted((now) => ({ ...now })), []);

  useEffect(() => onReturn(refresh), [refresh]);
  useEffect(() => {
    const reading = new AbortController();
    const { signal } = reading;
    find(user, text, wanted.count, signal).then(
      (fresh) => {
        if (signal.aborted) return;
        setFound((now) => ({ ...now, ...fresh }));
        setReadFailure(undefined);
      },
      (error: Error) => signal.aborted || setReadFailure(error),
    );
    return () => reading.abort();
  }, [user, text, wanted]);

  async function change(work: () => Promise<unknown>): Promise<boolean> {
    const failure = await work().then(
      () => undefined,
      (error: Error) => error,
    );
    setChangeFailure(failure);
    refresh();
    return !failure;
  }
  // Neither a pin nor a name moves a thread, or brings back one that another tab has deleted.
  const update = async (id: string, changes: SessionChanges): Promise<void> =>
    void (await change(async () => user.session(id).update(changes, { ifExists: true, touch: false })));

  const isCurrent = found.text === text;
  return {
    pinned: found.pinned ?? [],
    recent: found.recent ?? [],
    matches: text && isCurrent ? found.matches : undefined,
    isLoaded: found.isLoaded ?? false,
    hasMore: isCurrent && Boolean(found.hasMore),
    problem: changeFailure ?? readFailure,
    loadMore: () => setWanted(({ count }) => ({ count: count + PAGE })),
    refresh,
    pin: (id, pinned) => update(id, { patch: { pinned: pinned || null } }),
    rename: (id, title) => update(id, { title }),
    remove: (id) => change(async () => user.session(id).delete()),
  };
}
