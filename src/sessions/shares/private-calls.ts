import { type Member, membersOf, stringOf } from "../../wire/json-parts.ts";

/** The tools that read or write the notebook, or read other threads. A framework may put a prefix before a name. */
const PRIVATE_TOOL = /(?<![a-zA-Z])(file_memory_\w+|session_(list|history|search))"/;

const NAME_FIELDS = ["name", "toolName", "tool_name", "type"];
/** In the order in which they count: a Responses item has an `id` beside its `call_id`. */
const CALL_ID_FIELDS = ["call_id", "callId", "toolCallId", "tool_call_id", "tool_use_id", "id"];
const REFERS_TO_CALL = /(call_id|[cC]allId|tool_use_id)"/;

/** Of a private call or result, these stay. Those that hold its content get a placeholder, and any other goes. */
const KEPT = new Set([...NAME_FIELDS, ...CALL_ID_FIELDS, "role", "state", "status", "function"]);
const CONTENT = new Set(["input", "arguments", "args", "output", "result", "content", "response", "errorText"]);
const PLACEHOLDER = JSON.stringify("[not shared]");

/** The Claude Agent SDK repeats a result beside the message that holds it. */
const REPEATED = ["toolUseResult", "tool_use_result"];

/** No known format has a call deeper in its entry than this. */
const MAX_DEPTH = 5;

const isPrivateName = (text = ""): boolean => text.startsWith('"') && PRIVATE_TOOL.test(text);

function fieldsOf(json = ""): Map<unknown, string> {
  const fields = new Map<unknown, string>();
  for (const { key, text } of membersOf(json))
    if (KEPT.has(String(key)) || CONTENT.has(String(key))) fields.set(key, text);
  return fields;
}

function emptied(fields: Map<unknown, string>): string {
  const members = Array.from(fields, ([key, text]) => {
    const shown = key === "function" ? emptied(fieldsOf(text)) : CONTENT.has(String(key)) ? PLACEHOLDER : text;
    return `"${key}":${shown}`;
  });
  return `{${members.join(",")}}`;
}

function replaceMembers(json: string, replace: (member: Member) => string): string {
  let [done, end] = ["", 0];
  for (const member of membersOf(json)) {
    const text = replace(member);
    if (text !== member.text)
      [done, end] = [done + json.slice(end, member.start) + text, member.start + member.text.length];
  }
  return done + json.slice(end);
}

function hide(json: string, calls: Set<string>, depth: number): string {
  const mayHold = /^\s*[[{]/.test(json) && (PRIVATE_TOOL.test(json) || (calls.size > 0 && REFERS_TO_CALL.test(json)));
  if (!mayHold || depth > MAX_DEPTH) return json;
  const fields = fieldsOf(json);
  const names = [...NAME_FIELDS.map((field) => fields.get(field)), fieldsOf(fields.get("function")).get("name")];
  const idField = CALL_ID_FIELDS.find((field) => fields.get(field)?.startsWith('"'));
  const id = idField && stringOf(fields.get(idField) ?? "");
  if (names.some(isPrivateName)) {
    // Parsed, because a slice would keep the whole entry in memory.
    if (idField) calls.add(JSON.parse(fields.get(idField) ?? ""));
    return emptied(fields);
  }
  if (id !== undefined && idField !== "id" && calls.has(id)) return emptied(fields);
  return replaceMembers(json, ({ text }) => hide(text, calls, depth + 1));
}

/**
 * The entry without the input and result of any call that reached the notebook or another thread, whichever framework
 * wrote it. A result may name only its call, so `calls` holds the ids of those met so far, and is added to.
 */
export function withoutPrivateCalls(line: string, calls: Set<string>): string {
  const shown = hide(line, calls, 0);
  if (shown === line) return line;
  return replaceMembers(shown, ({ key, text }) => (REPEATED.includes(String(key)) ? PLACEHOLDER : text));
}
