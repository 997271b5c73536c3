import { getToolName, type UIMessageChunk } from "ai";
import { isWaiting, type Part, type ToolPart } from "./parts.ts";
import { isCall } from "./replay-marks.ts";

function callChunks(part: ToolPart): UIMessageChunk[] {
  const { toolCallId, input, title, toolMetadata, providerExecuted, callProviderMetadata: providerMetadata } = part;
  const dynamic = part.type === "dynamic-tool" || undefined;
  const call = {
    toolCallId,
    toolName: getToolName(part),
    title,
    toolMetadata,
    providerExecuted,
    providerMetadata,
    dynamic,
  };
  // `tool-input-available` makes the browser run its own tools, so a call that is past that is spelt out instead.
  if (isWaiting(part)) return [{ type: "tool-input-available", ...call, input }];
  const spelt: UIMessageChunk =
    part.state === "output-error"
      ? { type: "tool-input-error", toolCallId, toolName: call.toolName, input, errorText: part.errorText }
      : { type: "tool-input-delta", toolCallId, inputTextDelta: JSON.stringify(input ?? {}) };
  return [{ type: "tool-input-start", ...call }, spelt];
}

function approvalChunks({ toolCallId, approval }: ToolPart): UIMessageChunk[] {
  if (!approval) return [];
  const { id: approvalId, approved, reason, requestReason, descriptor: approvalDescriptor, ...rest } = approval;
  const request = { toolCallId, approvalId, approvalDescriptor, reason: requestReason, ...rest };
  const asked: UIMessageChunk = { type: "tool-approval-request", ...request };
  return approved === undefined ? [asked] : [asked, { type: "tool-approval-response", approvalId, approved, reason }];
}

function resultChunks(part: ToolPart): UIMessageChunk[] {
  const { toolCallId } = part;
  if (part.state === "output-denied") return [{ type: "tool-output-denied", toolCallId }];
  if (part.state !== "output-available" && part.state !== "output-error") return [];
  const result = { toolCallId, providerMetadata: part.resultProviderMetadata };
  if (part.state === "output-error") return [{ type: "tool-output-error", ...result, errorText: part.errorText }];
  return [{ type: "tool-output-available", ...result, output: part.output, preliminary: part.preliminary }];
}

/** The chunks from which a browser rebuilds a stored part. */
export function chunksOf(part: Part): UIMessageChunk[] {
  if (isCall(part)) return [...callChunks(part), ...approvalChunks(part), ...resultChunks(part)];
  if (part.type === "step-start") return [{ type: "start-step" }];
  if (part.type !== "text" && part.type !== "reasoning") return [part];
  const { type, text, providerMetadata } = part;
  const id = (type === "reasoning" && part.id) || type;
  return [
    { type: `${type}-start`, id, providerMetadata },
    { type: `${type}-delta`, id, delta: text },
    part.type === "text" ? { type: "text-end", id, citations: part.citations } : { type: "reasoning-end", id },
  ];
}

/** Brings a browser that has begun `steps` steps of a reply up to its stored parts. */
export function catchUp(parts: readonly Part[], steps: number): UIMessageChunk[] {
  const starts = parts.flatMap(({ type }, index) => (type === "step-start" ? [index + 1] : []));
  const from = steps ? (starts[steps - 1] ?? parts.length) : 0;
  // A call of an earlier step may have got its result since.
  const results = parts.slice(0, from).filter(isCall).flatMap(resultChunks);
  return [{ type: "reset-step" }, ...results, ...parts.slice(from).flatMap(chunksOf)];
}
