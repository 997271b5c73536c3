import { type UseChatHelpers, useChat } from "@ai-sdk/react";
import type { UIMessage } from "ai";
import { useEffect, useMemo, useRef, useSyncExternalStore } from "react";
import { segment } from "../client/session.ts";
import type { Session } from "../contract/store.ts";
import { type Connection, userAt, useServer } from "./connection.ts";
import { LiveThread } from "./live-thread.ts";
import { onReturn } from "./on-return.ts";
import type { ThreadActions, ThreadCallbacks, ThreadFacts } from "./thread-types.ts";

/** Which thread to show. */
export interface ThreadOptions<Message extends UIMessage = UIMessage> extends Connection, ThreadCallbacks<Message> {
  /** Any id. A new one is an empty thread, which is stored with its first message or upload. */
  id: string;
}

/** What `useChat` returns, and the rest of a thread. */
export interface Thread<Message extends UIMessage = UIMessage>
  extends Omit<UseChatHelpers<Message>, "stop">,
    ThreadFacts<Message>,
    ThreadActions {
  /** Whether a message is on its way or a reply is coming. */
  isBusy: boolean;
  /** The thread's session, for its `files` and its `share`. */
  session: Session;
  /** A lasting address of one of its files, for a user who is signed in by cookie. With a token, use `session.files.link`. */
  fileUrl(path: string): string;
}

/** A model's tokens can come faster than a page draws. */
const THROTTLE_MS = 40;

/**
 * `useChat` on a stored thread. It loads the messages, joins a reply that is being made, finds it again when the
 * connection drops, sends approvals, and sets aside a message that was not stored.
 *
 * @example
 * const { messages, unsent, sendMessage, stop, isBusy } = useThread({ id });
 */
export function useThread<Message extends UIMessage = UIMessage>(options: ThreadOptions<Message>): Thread<Message> {
  const { id } = options;
  const server = useServer(options);
  const latest = useRef(options);
  latest.current = options;
  // A thread with unsent messages is kept while the user looks at others.
  const kept = useMemo(() => new Map<string, LiveThread<Message>>(), [server]);
  const live = useMemo(
    () => kept.get(id) ?? new LiveThread<Message>(server, id, () => latest.current),
    [kept, server, id],
  );
  const storage = useMemo(() => {
    const files = `${server.api}/storage/v1/sessions${segment(id, "session")}/files`;
    // Slashes are escaped too, so that a ".." in a path that the model wrote cannot lead to another route.
    const fileUrl = (path: string): string => `${files}/${encodeURIComponent(path.toWellFormed())}`;
    return { session: userAt(server).session(id), fileUrl };
  }, [server, id]);

  const helpers = useChat({ chat: live.chat, throttle: THROTTLE_MS });
  const getFacts = (): ThreadFacts<Message> => live.facts;
  const facts = useSyncExternalStore(live.subscribe, getFacts, getFacts);
  useEffect(() => {
    kept.set(id, live);
    live.open();
    return () => void live.close().then((isDone) => isDone && kept.delete(id));
  }, [kept, id, live]);
  useEffect(() => onReturn(() => live.refresh()), [live]);

  const isBusy = helpers.status === "submitted" || helpers.status === "streaming";
  return { ...helpers, ...facts, ...live.actions, ...storage, isBusy };
}
