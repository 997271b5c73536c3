import { NO_RESULT } from "../../agents/runs/protocol.ts";
import { fieldsOf } from "../../wire/messages.ts";
import type { Exchange } from "../transcript/rows.ts";
import { imageIn } from "./images.ts";

/** What a call gave back, and how it ended if it did not simply succeed. */
export interface Outcome {
  status?: "failed" | "denied" | "interrupted" | "not answered" | "awaits approval" | "no result" | "result not loaded";
  /** The fields that hold its output, its error and the reason for a denial, as far as it has them. */
  values: unknown[];
}

const OUTPUTS = ["output", "result", "results", "outputs", "content"];
const ERRORS = ["errorText", "error", "exception"];

/** The calls that a provider runs itself. Of any other, "completed" says only that the model has written it out. */
const HOSTED = /^(web_search|file_search|code_interpreter|image_generation|mcp|hosted_tool)_call$/;

/** Where a format has no field for it, only fixed words tell: those of the chat adapters, and of OpenAI's Agents SDK. */
const OPENINGS: [string, Outcome["status"]][] = [
  [NO_RESULT.interrupted, "interrupted"],
  [NO_RESULT.skipped, "not answered"],
  ["Tool execution was not approved.", "denied"],
  ["An error occurred while running the tool.", "failed"],
];

/** A call that the provider has run itself holds its own result. */
export function outcomeOf({ call, result, isCutOff }: Exchange): Outcome {
  const part = result?.part ?? call?.part ?? {};
  const approval = fieldsOf(part.approval);
  const outputs = OUTPUTS.map((name) => part[name]);
  const output = outputs.find((value) => value != null) ?? (result && outputs.find((value) => value === null));
  const errors = ERRORS.map((name) => part[name]).filter(Boolean);
  const isApproval = (call ?? result)?.id.startsWith("approval:");
  const said = isApproval ? [result?.output, part.reason ?? undefined] : [output, ...errors, approval.reason];
  const values = said.filter((value) => value !== undefined);
  const marks = [part.type, part.state, part.status, fieldsOf(output).type].filter((mark) => typeof mark === "string");
  const has = (pattern: RegExp): boolean => marks.some((mark) => pattern.test(mark));

  const text = wrappedIn(values[0]) ?? values[0];
  const [, told] = OPENINGS.find(([words]) => typeof text === "string" && text.startsWith(words)) ?? [];
  if (told) return { status: told, values };
  const isDenied = approval.approved === false || has(/^(output|execution)-denied$/);
  if (isDenied || (isApproval && result?.output === "denied")) return { status: "denied", values };
  const isFlagged = [part.is_error, part.isError, fieldsOf(output).isError].includes(true);
  const isFailed = has(/^(output-error|tool-error|error(-text|-json)?|failed|incomplete)$|_result_error$/);
  if (errors.length || isFlagged || isFailed) return { status: "failed", values };
  if (result || values.length || (has(HOSTED) && has(/^completed$/))) return { values };
  if (isCutOff && !("state" in part)) return { status: "result not loaded", values };
  return { status: isApproval || has(/^approval-requested$/) ? "awaits approval" : "no result", values };
}

const WRAPPER = /^((input_|output_|error-)?text|(error-)?json|content)$/;

/** Fields that a wrapper may have beside what it wraps. Anything with another is a tool's own data, and is shown whole. */
const PLUMBING = ["type", "cache_control", "providerOptions", "providerData", "additional_properties"];

function wrappedIn(value: unknown): unknown {
  const fields = fieldsOf(value);
  const [name, ...others] = Object.keys(fields).filter((field) => !PLUMBING.includes(field));
  const isWrapper = typeof fields.type === "string" && WRAPPER.test(fields.type) && !others.length;
  return isWrapper && (name === "text" || name === "value") ? fields[name] : undefined;
}

/** A result out of the wrappers that frameworks put around it, as one or several pieces. */
export function piecesOf(output: unknown): unknown[] {
  const inner = wrappedIn(output) ?? output;
  const isParts = Array.isArray(inner) && inner.some((piece) => wrappedIn(piece) !== undefined || imageIn(piece));
  return isParts ? inner.map((piece) => wrappedIn(piece) ?? piece) : [inner];
}
