import type { DynamicToolUIPart, ToolUIPart, UIMessage } from "ai";
import { NO_RESULT } from "../runs/protocol.ts";
import { isCall, markUnfinished } from "./replay-marks.ts";

export type Part = UIMessage["parts"][number];
export type ToolPart = ToolUIPart | DynamicToolUIPart;

/** Whether a call waits for the browser: for a person's approval, or for the output of a tool that runs there. */
export const isWaiting = (part: Part): boolean =>
  isCall(part) && (part.state === "approval-requested" || (part.state === "input-available" && !part.providerExecuted));

/** Gives a call that has no final result an error for one. A call that was never fully spelt out is dropped. */
function closeCall(part: ToolPart, errorText: string): Part[] {
  if (part.state === "input-streaming") return [];
  if (part.state === "approval-responded" && !part.approval.approved)
    return [{ ...part, state: "output-denied" } as Part];
  const preliminary = part.state === "output-available" && part.preliminary;
  if (part.state.startsWith("output-") && !preliminary) return [part];
  return [{ ...part, state: "output-error", errorText, output: undefined, preliminary: undefined } as unknown as Part];
}

/** A reply whose run broke off. A request for approval stays open, since it can still be answered. */
export function closeInterrupted(message: UIMessage): UIMessage {
  const parts = markUnfinished(message.parts).flatMap((part): Part[] => {
    if (isCall(part)) return part.state === "approval-requested" ? [part] : closeCall(part, NO_RESULT.interrupted);
    if ((part.type !== "text" && part.type !== "reasoning") || part.state !== "streaming") return [part];
    return part.text ? [{ ...part, state: "done" }] : [];
  });
  return { ...message, parts };
}

/** A message that the user has gone past. What still waits for approval is denied. */
export function closeSkipped(message: UIMessage): UIMessage {
  const parts = message.parts.flatMap((part): Part[] => {
    if (!isCall(part)) return [part];
    // Its result may come with a later step.
    if (part.providerExecuted && part.state === "input-available") return [part];
    if (part.state !== "approval-requested") return closeCall(part, NO_RESULT.skipped);
    const approval = { ...part.approval, approved: false as const, reason: NO_RESULT.skipped };
    return [{ ...part, state: "output-denied", approval }];
  });
  return { ...message, parts };
}
