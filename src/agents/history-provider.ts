import type { AppendOptions, Codec } from "../contract/history.ts";
import type { AttachmentOptions } from "./attachments/options.ts";
import { type MessageLog, messageLog } from "./attachments/plain-log.ts";
import { messageCodec } from "./message-codec.ts";
import type { Run } from "./run.ts";
import { readWindow } from "./window.ts";

/** Which messages a history provider loads and stores, and in which log. */
export interface HistoryProviderOptions<T> {
  /** "main" by default. */
  log?: string;
  /** By default JSON, with bytes as base64. */
  codec?: Codec<T>;
  /** Load a window of this many messages, which opens on a user's turn and splits no call from its result. */
  last?: number;
  /** Keeps pictures and files out of the log, which then holds references to them. Off by default. */
  attachments?: boolean | AttachmentOptions;
  /** False makes a provider that only records, such as an audit log. */
  loadMessages?: boolean;
  /** Do not load messages marked `additional_properties._excluded`. They stay in the log. */
  skipExcluded?: boolean;
  storeInputs?: boolean;
  storeOutputs?: boolean;
  /** Store context messages too: all of them, or those of the named sources. Off by default. */
  storeContext?: boolean | readonly string[];
}

/** The new messages of one turn. What was loaded from the history does not belong here. */
export interface Turn<T> {
  /** What retrieval and the like added for the model, by source. */
  context?: Record<string, readonly T[]>;
  inputs?: readonly T[];
  outputs?: readonly T[];
}

/** Loads and saves the messages of whichever session a run names. */
export interface HistoryProvider<T> {
  /** The stored messages for the model, oldest first. */
  load(run: Run): Promise<T[]>;
  /** Stores the turn in one commit: context, then inputs, then outputs. */
  save(run: Run, turn: Turn<T>, options?: AppendOptions): Promise<void>;
}

const isExcluded = (message: unknown): boolean => Boolean(Object(message).additional_properties?._excluded);

/** Loads a session's messages before a turn and saves the new ones after it. One provider serves every session. */
export function createHistoryProvider<T>(options: HistoryProviderOptions<T> = {}): HistoryProvider<T> {
  const { loadMessages = true, storeInputs = true, storeOutputs = true, storeContext = false } = options;
  const logOf = (run: Run): MessageLog<T> =>
    messageLog(run, options.log, options.codec ?? messageCodec(), options.attachments);
  const storesFrom = (source: string): boolean =>
    typeof storeContext === "boolean" ? storeContext : storeContext.includes(source);
  return {
    async load(run) {
      if (!loadMessages) return [];
      const { stored, forModel } = logOf(run);
      const isLoaded = (message: T): boolean => !(options.skipExcluded && isExcluded(message));
      return forModel(await readWindow(stored, options.last, isLoaded));
    },
    async save(run, { context = {}, inputs = [], outputs = [] }, conditions) {
      const history = logOf(run).whole;
      const messages = [
        ...Object.entries(context).flatMap(([source, added]) => (storesFrom(source) ? added : [])),
        ...(storeInputs ? inputs : []),
        ...(storeOutputs ? outputs : []),
      ];
      if (messages.length) await history.append(messages, conditions);
    },
  };
}
