import type { ChatInit, UIMessage } from "ai";
import type { ThreadView } from "../agents/ai-sdk/view.ts";
import type { Changes } from "../contract/versions.ts";

/** A user's message that the server refused, or that is not known to have reached it. */
export interface Unsent<Message extends UIMessage = UIMessage> {
  message: Message;
  /** Whether it was to replace the stored message with its id. */
  isEdit: boolean;
  error: Error;
}

/** What is known of a thread beside its messages. */
export interface ThreadFacts<Message extends UIMessage = UIMessage> extends Omit<ThreadView, "messages" | "running"> {
  /** False until the stored messages have arrived. */
  isLoaded: boolean;
  /** Messages that were not stored, oldest first. They are not among `messages`, and last as long as the hook. */
  unsent: Unsent<Message>[];
  /** Why the thread cannot be read, or the last stop, switch, rewind, approval or regeneration failed. */
  problem?: Error;
}

/** What a page can do with a thread beside what `useChat` offers. All but `changes` report a failure in `problem`. */
export interface ThreadActions {
  /** Stops the run, on whichever replica has it. What it had said is kept. */
  stop(): Promise<void>;
  /** Shows this message's branch, and takes the files along. */
  switchBranch(messageId: string): Promise<void>;
  /** Takes the thread and its files back to before this message. */
  rewind(messageId: string): Promise<void>;
  /** Puts another page of messages before those that are shown. */
  loadEarlier(): Promise<void>;
  /** Sends an unsent message again. If it was stored after all, it is not stored twice. */
  resend(messageId: string): Promise<void>;
  /** Forgets an unsent message. */
  discard(messageId: string): void;
  /** What this reply did to the files. */
  changes(messageId: string, cursor?: string): Promise<Changes>;
}

/** The options of `useChat` that a thread passes on. Answers to approvals are sent without `sendAutomaticallyWhen`. */
export type ThreadCallbacks<Message extends UIMessage = UIMessage> = Pick<
  ChatInit<Message>,
  "onData" | "onToolCall" | "onFinish" | "sendAutomaticallyWhen"
>;
