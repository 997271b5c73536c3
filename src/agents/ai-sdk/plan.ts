import { convertToModelMessages, generateId, type UIMessage, validateUIMessages } from "ai";
import * as z from "zod";
import { HaversackError } from "../../contract/errors.ts";
import { referenceIn } from "../attachments/sources.ts";
import { stale } from "../runs/http.ts";
import type { Reach, ThreadChange } from "../runs/protocol.ts";
import { closeSkipped, isWaiting, type Part, type ToolPart } from "./parts.ts";
import { isUIMessage } from "./replay.ts";
import { isCall } from "./replay-marks.ts";

const Body = z.looseObject({
  id: z.string(),
  messages: z.array(z.looseObject({ id: z.string().nullish() })).min(1),
  trigger: z.enum(["submit-message", "regenerate-message"]).default("submit-message"),
  messageId: z.string().nullish(),
});

/** What `useChat` sent. Of its transcript only the last message counts, and the answers to calls in the one before. */
export interface Submission {
  body: z.output<typeof Body>;
  last: UIMessage;
  previous?: UIMessage;
}

type ChatPlan = ThreadChange<UIMessage, never> | null;

/** The SDK takes only whole URLs, so a link that was signed for the page's own origin becomes its reference at once. */
function withoutRelativeLink(part: Part): Part {
  if (part.type !== "file" || !part.url.startsWith("/")) return part;
  return { ...part, url: referenceIn({ value: part.url })?.text ?? part.url };
}

export async function parseSubmission(json: unknown): Promise<Submission> {
  const parsed = Body.safeParse(json);
  if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
  const tail = parsed.data.messages.slice(-2).map((message) => ({ ...message, id: message.id || generateId() }));
  const [sent] = (await validateUIMessages({ messages: tail.slice(-1) })) as [UIMessage];
  const last = { ...sent, parts: sent.parts.map(withoutRelativeLink) };
  // The one before is never stored, and a page may have left it in a state that the SDK's own check refuses.
  const previous = tail.slice(0, -1).find(isUIMessage) as UIMessage | undefined;
  if (last.role === "system") throw new Error("a browser cannot send a system message.");
  // Once stored, a message that no model can be given would fail every later turn.
  if (last.role === "user") await convertToModelMessages([last]);
  return { body: parsed.data, last, previous };
}

/** A stored call with the browser's answer, if it waits for one. Its name and input are never the browser's. */
function answerCall(stored: ToolPart, sent: ToolPart): Part {
  if (stored.state === "approval-requested") {
    const { id, approved, reason } = sent.approval ?? {};
    if (id !== stored.approval.id || typeof approved !== "boolean") return stored;
    return {
      ...stored,
      state: "approval-responded",
      approval: { ...stored.approval, approved, reason: reason?.toString() },
    };
  }
  if (!isWaiting(stored) && !(stored.state === "approval-responded" && stored.approval.approved)) return stored;
  if (sent.state === "output-available") return { ...stored, state: sent.state, output: sent.output } as Part;
  return sent.state === "output-error"
    ? ({ ...stored, state: sent.state, errorText: String(sent.errorText) } as Part)
    : stored;
}

function withAnswers(stored: UIMessage, sent: UIMessage | undefined): UIMessage {
  if (sent?.id !== stored.id) return stored;
  const calls = new Map(sent.parts.filter(isCall).map((part) => [part.toolCallId, part]));
  const parts = stored.parts.map((part) => {
    const answer = isCall(part) && calls.get(part.toolCallId);
    return answer ? answerCall(part, answer) : part;
  });
  return { ...stored, parts };
}

const progressOf = ({ parts }: UIMessage): string =>
  parts.map((part) => ("state" in part ? part.state : part.type)).join();

/** Approvals, outputs of the browser's tools, or a plain request to go on. */
function planContinuation(stored: UIMessage[], sent: UIMessage): ChatPlan {
  if (!stored.some(({ id }) => id === sent.id)) throw stale("The reply that this continues is not in the thread.");
  const reply = stored.at(-1) as UIMessage;
  if (reply.id !== sent.id || reply.role !== "assistant") return null;
  const answered = withAnswers(reply, sent);
  const isNews = progressOf(answered) !== progressOf(reply);
  if (!isNews && progressOf(sent) !== progressOf(reply)) return null;
  if (answered.parts.some(isWaiting)) {
    throw new HaversackError("invalid_request", "Some calls of this reply still wait for an approval or an output.");
  }
  // An approval that is stored has been claimed, so its tool must not run again.
  return { messages: [...stored.slice(0, -1), isNews ? answered : closeSkipped(reply)] };
}

function planRegeneration(stored: UIMessage[], at: number, messageId: string | null | undefined): ChatPlan {
  const removed = stored.slice(at + 1);
  const isNamed = stored.slice(at, at + 2).some(({ id }) => id === messageId);
  if (!isNamed && removed.some(({ role }) => role === "user")) throw stale("The thread has gone on since this turn.");
  // The reply that it names has been regenerated already.
  if (messageId && !isNamed && removed.length) return null;
  return { messages: stored.slice(0, at + 1), branches: removed.length > 0 };
}

export function reachOf({ body, last, previous }: Submission): Reach {
  if (body.trigger === "regenerate-message" || last.role === "assistant") return { anchors: [last.id] };
  const anchor = body.messageId ?? previous?.id;
  return { anchors: anchor === undefined ? undefined : [anchor], brings: last.id };
}

/** What a submission changes in the stored messages. */
export function planSubmission(stored: UIMessage[], { body, last, previous }: Submission): ChatPlan {
  const at = stored.findLastIndex(({ id }) => id === last.id);
  const regenerates = body.trigger === "regenerate-message";
  if (regenerates && at >= 0) return planRegeneration(stored, at, body.messageId);
  if (last.role === "assistant") return planContinuation(stored, last);

  const edited = regenerates ? -1 : stored.findLastIndex(({ id, role }) => id === body.messageId && role === "user");
  const old = stored[edited];
  if (old && JSON.stringify([old.id, old.parts]) !== JSON.stringify([last.id, last.parts])) {
    if (at >= 0 && at < edited) throw stale("The edited message has the id of an earlier one.");
    return { messages: [...stored.slice(0, edited), last], branches: true };
  }
  if (at >= 0) return at === stored.length - 1 ? { messages: stored } : null;
  return { messages: [...stored.map((message) => closeSkipped(withAnswers(message, previous))), last] };
}
