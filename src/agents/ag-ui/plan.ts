import type { Interrupt, Message, ResumeEntry, RunAgentInput, ToolMessage } from "@ag-ui/client";
import { stale } from "../runs/http.ts";
import { NO_RESULT, type Reach, type ThreadChange, type ThreadContent } from "../runs/protocol.ts";
import { sameJson } from "../runs/thread/changes.ts";
import { closeCalls, withResults } from "./calls.ts";
import type { Extras } from "./extras.ts";

export interface RunPlan extends ThreadChange<Message, Extras> {
  /** What the agent is given: `messages`, with a result for every call. */
  prompt: Message[];
  /** The answers to interrupts that this run has claimed. */
  resume: ResumeEntry[];
  /** What the agent starts with. */
  state: unknown;
}

const isUser = ({ role }: Message): boolean => role === "user";

/** What a request asks, whichever run id it carries and however much of the answer its sender has seen. */
export const questionOf = (input: RunAgentInput): unknown => [input.messages.findLast(isUser), input.resume ?? []];

export function reachOf({ messages, forwardedProps }: RunAgentInput): Reach {
  const onlyAdds = messages.length === 1 && messages.every(isUser) && forwardedProps?.rewind !== true;
  return onlyAdds ? { brings: messages[0]?.id } : { anchors: messages.map(({ id }) => id) };
}

/** The user's messages at the end of a transcript that the thread does not have. */
function newMessages(sent: Message[], stored: ReadonlySet<string>): Message[] {
  const known = sent.findLastIndex(({ id, role }) => stored.has(id) || role === "assistant");
  return [
    ...new Map(
      sent
        .slice(known + 1)
        .filter(isUser)
        .map((message) => [message.id, message]),
    ).values(),
  ];
}

/** The stored messages with the results of the browser's own tools, where a call waits for one. */
function withBrowserResults(stored: Message[], sent: Message[], storedIds: ReadonlySet<string>): Message[] {
  const results = new Map<string, ToolMessage>();
  for (const message of sent) {
    if (message.role === "tool" && !storedIds.has(message.id)) results.set(message.toolCallId, message);
  }
  return withResults(stored, ({ id }) => {
    const result = results.get(id);
    results.delete(id);
    return result;
  });
}

/** The thread up to the last message that the browser kept, which it may have edited. */
function rewound(stored: Message[], sent: Message[], storedIds: ReadonlySet<string>): Message[] {
  const kept = sent.findLast(({ id }) => storedIds.has(id));
  const messages = stored.slice(0, stored.findLastIndex(({ id }) => id === kept?.id) + 1);
  const old = messages.at(-1);
  const isEdit = kept === sent.at(-1) && kept?.role === "user" && old?.role === "user";
  return isEdit && !sameJson(kept.content, old.content) ? messages.with(-1, kept) : messages;
}

/** The messages to run on when a request brings nothing new, or null if it only needs to be brought up to date. */
function rerun(stored: Message[], last: Message | undefined): Message[] | null {
  if (!last) return stored.length ? null : stored;
  const at = stored.findLastIndex(({ id }) => id === last.id);
  const later = stored.slice(at + 1).filter(({ role }) => role !== "activity");
  if (!isUser(last)) return at >= 0 && !later.length && sameJson(last.content, stored[at]?.content) ? stored : null;
  if (later.some(isUser))
    throw stale("The thread has gone on since this turn, and `forwardedProps.rewind` is not set.");
  return stored.slice(0, at + 1);
}

/** A browser may change the shared state, but one that is behind, or has just opened, has none worth keeping. */
function stateFor(input: RunAgentInput, { messages, extras }: ThreadContent<Message, Extras>): unknown {
  const latest = messages.findLast(({ role }) => role !== "activity");
  const isCurrent = !latest || input.messages.some(({ id }) => id === latest.id);
  const isGiven = input.state != null && !sameJson(input.state, {});
  return (isCurrent && isGiven ? input.state : (extras?.state ?? input.state)) ?? {};
}

function answersTo(interrupts: Interrupt[], resume: ResumeEntry[]): Extras["answers"] {
  const answers = resume.flatMap(({ interruptId, status, payload }): [string, string][] => {
    const callId = interrupts.find(({ id }) => id === interruptId)?.toolCallId;
    return callId === undefined ? [] : [[callId, JSON.stringify(payload ?? { status })]];
  });
  return answers.length ? answers : undefined;
}

/** What a run's input changes in the stored thread. */
export function planRun(thread: ThreadContent<Message, Extras>, input: RunAgentInput): RunPlan | null {
  // Instructions are the host's to give.
  const sent = input.messages.filter(({ role }) => role !== "system" && role !== "developer");
  const open = thread.extras?.interrupts ?? [];
  const resume = open.flatMap(({ id }) => input.resume?.find(({ interruptId }) => interruptId === id) ?? []);
  const storedIds = new Set(thread.messages.map(({ id }) => id));
  const added = newMessages(sent, storedIds);
  const rewinds = input.forwardedProps?.rewind === true;
  const answered = withBrowserResults(thread.messages, sent, storedIds);
  const isNews = added.length > 0 || resume.length > 0 || !sameJson(answered, thread.messages);
  // A repeat of the last request, or of answers that another run has claimed.
  if (!isNews && (input.runId === thread.extras?.runId || input.resume?.length)) return null;

  const kept = rewinds ? rewound(answered, sent, storedIds) : isNews ? answered : rerun(answered, sent.at(-1));
  if (!kept) return null;
  if (resume.length < open.length) throw stale("The thread has open interrupts that this run does not answer.");
  const answers = new Map(thread.extras?.answers);
  // An agent that is resumed answers its open calls itself.
  const closed = closeCalls(kept, (id) => answers.get(id) ?? (resume.length ? undefined : NO_RESULT.skipped));
  const branches = !sameJson(kept, answered);
  return {
    // A branch starts at the first message that differs, so nothing before it is touched.
    messages: [...(branches ? kept : closed), ...added],
    prompt: [...closed, ...added],
    branches,
    extras: thread.extras && { ...thread.extras, interrupts: [], answers: answersTo(open, resume) },
    resume,
    state: stateFor(input, { ...thread, messages: kept }),
  };
}
