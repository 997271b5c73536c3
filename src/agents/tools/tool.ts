import * as z from "zod";
import { type ErrorCode, HaversackError } from "../../contract/errors.ts";
import type { Run } from "../run.ts";
import { clip } from "./output.ts";

/** Text for the model. A failure says what to do next. */
export interface ToolResult {
  text: string;
  isError: boolean;
  /** What failed, for the host's log. */
  error?: HaversackError;
}

/** What a tool works on. A `Run` is one. Without a clock, the tool uses the system's. */
export type ToolContext = Pick<Run, "user" | "notes" | "session" | "files"> & Partial<Pick<Run, "ids" | "clock">>;

/** A tool in no framework's terms. Adapters and the MCP server only translate this. */
export interface Tool {
  readonly name: string;
  readonly description: string;
  /** Every tool that writes can also replace or remove what was there. */
  readonly access: "read" | "write";
  readonly input: z.ZodObject;
  /** `input` as JSON Schema. */
  readonly jsonSchema: Record<string, unknown>;
  /** Checks `input` itself. Bad input and storage errors come back as results, not as exceptions. */
  call(run: ToolContext, input: unknown): Promise<ToolResult>;
}

interface Definition<Shape extends z.ZodRawShape> extends Pick<Tool, "name" | "description" | "access"> {
  input: Shape;
  execute(run: ToolContext, input: z.output<z.ZodObject<Shape>>): Promise<string>;
}

const ADVICE: Partial<Record<ErrorCode, string>> = {
  invalid_request: "Correct the arguments and call again.",
  invalid_path: "Use a plain relative path, such as reports/q1.md.",
  invalid_pattern: "Correct the pattern: it is RE2, which has no lookaround or backreferences.",
  invalid_cursor: "Call again without a cursor.",
  not_found: "List what is there to find the right name.",
  is_a_directory: "Give the path of a file.",
  not_a_directory: "Choose another path.",
  no_match: "Read the file again and copy the text exactly.",
  ambiguous_match: "Include more of the text around it, or set replace_all.",
  not_text: "It cannot be read or edited as text; offer it as a download instead.",
  range_not_satisfiable: "Start nearer the beginning.",
  limit_exceeded: "Work with a smaller part.",
  already_exists: "Set overwrite to replace it, or choose another name.",
  outcome_unknown: "Check whether the change was made before you repeat it.",
  unavailable: "Try again.",
  contended: "Try again.",
  rate_limited: "Try again.",
};

/** Models often send null for an argument that they mean to leave out. No tool's input is deeper than 3. */
function withoutNulls(value: unknown, depth = 3): unknown {
  if (typeof value !== "object" || value === null || depth === 0) return value;
  if (Array.isArray(value)) return value.map((item) => withoutNulls(item, depth - 1));
  const given = Object.entries(value).filter(([, field]) => field !== null);
  return Object.fromEntries(given.map(([name, field]) => [name, withoutNulls(field, depth - 1)]));
}

/** A Haversack error as text for the model. Anything else is thrown again. */
export function failure(error: unknown): ToolResult {
  if (!(error instanceof HaversackError)) throw error;
  // A server's faults may name buckets and keys, which are not for the model.
  const isPlain = error.status < 500 || error.code === "not_supported";
  const cause = isPlain ? clip(error.message, 2000) : "The storage did not complete the call.";
  const advice = ADVICE[error.code] ?? "Calling again will not help; tell the user.";
  return { text: `Error (${error.code}): ${cause} ${advice}`, isError: true, error };
}

/** Leaves out what tells a model nothing, since it is paid for in every request. */
function jsonSchemaOf(input: z.ZodObject): Record<string, unknown> {
  const { $schema: _, ...schema } = z.toJSONSchema(input, {
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
    },
  });
  return schema;
}

export function defineTool<Shape extends z.ZodRawShape>({ execute, ...definition }: Definition<Shape>): Tool {
  // Strict, so that a misspelt `directory` or `overwrite` is an error and not a different call.
  const input = z.strictObject(definition.input);
  async function attempt(run: ToolContext, given: unknown): Promise<ToolResult> {
    const parsed = input.safeParse(withoutNulls(given ?? {}));
    if (!parsed.success) throw new HaversackError("invalid_request", `${z.prettifyError(parsed.error)}\n`);
    return { text: await execute(run, parsed.data as z.output<z.ZodObject<Shape>>), isError: false };
  }
  return {
    ...definition,
    input,
    jsonSchema: jsonSchemaOf(input),
    call: (run, given) => attempt(run, given).catch(failure),
  };
}
