import type { RunnableConfig } from "@langchain/core/runnables";
import { HaversackError } from "../../contract/errors.ts";
import { parseFilePath, parsePath } from "../../contract/paths.ts";
import { fromRoot } from "../lenient/paths.ts";
import { type Job, orderOf, type Reach, reachOf, settledValue } from "../order.ts";
import type { Run } from "../run.ts";

/** The backend's method behind each of deepagents' tools. */
const METHODS = {
  ls: "ls",
  glob: "glob",
  grep: "grep",
  read_file: "read",
  write_file: "write",
  edit_file: "edit",
  delete: "delete",
} as const;

export type Method = (typeof METHODS)[keyof typeof METHODS];

interface ToolCall {
  id?: string;
  name: string;
  args?: { file_path?: unknown; path?: unknown };
}

/** The part of a LangChain message that says which calls a step has, and which of them are answered. */
interface Message {
  tool_calls?: ToolCall[];
  tool_call_id?: string;
}

const methodOf = ({ name }: ToolCall): Method | undefined =>
  Object.hasOwn(METHODS, name) ? METHODS[name as keyof typeof METHODS] : undefined;

export function pathFor(method: Method, given: string): string {
  // deepagents' permissions take a backslash for part of a name, and the store takes it for a slash.
  if (given.includes("\\")) {
    throw new HaversackError("invalid_path", `The path ${JSON.stringify(given)} holds a backslash; use slashes.`);
  }
  const path = fromRoot(given);
  return method === "read" || method === "write" || method === "edit" ? parseFilePath(path) : parsePath(path);
}

const reachFor = (method: Method, path: string): Reach =>
  reachOf("files", path, method === "write" || method === "edit" || method === "delete");

const announced = new WeakSet<Message>();

/** Keeps places for a step's calls. Middleware and checks of permissions can hold one back while later ones go on. */
function announce(step: Message, later: Message[]): void {
  if (announced.has(step)) return;
  announced.add(step);
  for (const call of step.tool_calls ?? []) {
    const method = methodOf(call);
    if (!method || !call.id || later.some(({ tool_call_id }) => tool_call_id === call.id)) continue;
    try {
      const path = pathFor(method, String(call.args?.file_path ?? call.args?.path ?? "/"));
      orderOf(step).expect(step, call.id, reachFor(method, path));
    } catch (error) {
      // The call itself will be refused.
      if (!(error instanceof HaversackError)) throw error;
    }
  }
}

/** Performs the job at its tool call's place in the model's message. Outside a tool, in the order of the run's calls. */
export async function inOrder<T>(
  run: Run,
  config: RunnableConfig | undefined,
  method: Method,
  path: string,
  job: Job<T>,
): Promise<T> {
  // What LangGraph's `getCurrentTaskInput` gives, without a dependency on that package.
  const task = config?.configurable?.__pregel_scratchpad?.currentTaskInput;
  const id: string | undefined = task?.lg_tool_call?.id;
  const messages: Message[] = id === undefined ? [] : (task.messages ?? []);
  const at = messages.findLastIndex(({ tool_calls }) => tool_calls?.some((call) => call.id === id));
  const step = messages[at];
  const call = step?.tool_calls?.find((each) => each.id === id);
  // A tool may look around before its own call, as `delete` does, and that takes no place in the step.
  const isOwn = step && call && methodOf(call) === method;
  if (isOwn) announce(step, messages.slice(at));
  const order = orderOf(isOwn ? step : run);
  return settledValue(
    (await order.take(run.clock, reachFor(method, path), job, { id, signal: config?.signal })).outcome,
  );
}
