import {
  type FunctionTool,
  type RunContext,
  type ToolOutputFileContent,
  type ToolOutputImage,
  type ToolOutputText,
  tool,
} from "@openai/agents-core";
import { hasCode } from "../../contract/errors.ts";
import type { Harness } from "../harness.ts";
import type { Run, RunIds } from "../run.ts";
import type { ToolResult } from "../tools/tool.ts";

/** The SDK makes one `RunContext` for each run, so an entry here lives exactly as long as its run. */
const runs = new WeakMap<RunContext, Map<Harness, Run>>();

function runOf(harness: Harness, context: RunContext): Run {
  const byHarness = runs.get(context) ?? new Map<Harness, Run>();
  const run = byHarness.get(harness) ?? harness.open(context.context as RunIds);
  runs.set(context, byHarness.set(harness, run));
  return run;
}

/**
 * The run that the tools use, if it is in the session of `ids`. A `Session` reads the history through it, so that they
 * cannot bring back a session which is deleted after that.
 */
export function runOfSession(harness: Harness, ids: Run["ids"], context: RunContext): Run | undefined {
  try {
    const run = runOf(harness, context);
    if ((["tenant", "user", "session"] as const).every((field) => run.ids[field] === ids[field])) return run;
  } catch (error) {
    if (!hasCode(error, "missing_session", "invalid_id", "forbidden")) throw error;
  }
  return undefined;
}

function outputOf({ text, media }: ToolResult): string | (ToolOutputText | ToolOutputImage | ToolOutputFileContent)[] {
  if (!media) return text;
  const { base64: data, mediaType, path: filename } = media;
  return [
    { type: "text", text },
    mediaType.startsWith("image/")
      ? { type: "image", image: { data, mediaType } }
      : { type: "file", file: { data, mediaType, filename } },
  ];
}

/** The harness's tools for an `Agent`. Each call takes its session from the run's `context`, or from `withSession`. */
export function agentTools(harness: Harness): FunctionTool<unknown, never>[] {
  return harness.tools.map(({ name, description, jsonSchema, needsApproval, call }) =>
    tool({
      name,
      description,
      // Strict mode would make the model spell out every optional argument.
      strict: false,
      parameters: jsonSchema as never,
      needsApproval,
      // `call` answers for whatever the model can mend. A run without a session must fail, not carry on.
      errorFunction(_, error) {
        if (error instanceof Error && error.name === "InvalidToolInputError") {
          return "Error (invalid_request): The arguments are not valid JSON. Correct them and call again.";
        }
        throw error;
      },
      execute: async (input, context, details) =>
        outputOf(await call(runOf(harness, context as RunContext), input, { signal: details?.signal })),
    }),
  );
}

/** The harnesses whose instructions some agent uses. */
const instructing = new WeakSet<Harness>();

/** An `Agent`'s instructions: your own, then the harness's, with the index of that run's notebook. */
export function agentInstructions(harness: Harness, own: string): (context: RunContext) => Promise<string> {
  instructing.add(harness);
  return async (context) => `${own}\n\n${await harness.instructions(runOf(harness, context))}`;
}

/** The runner asks for instructions only once it has the history. Starting on them sooner saves a round trip. */
export async function prefetchInstructions(harness: Harness, context: RunContext): Promise<void> {
  if (instructing.has(harness)) await harness.instructions(runOf(harness, context));
}
