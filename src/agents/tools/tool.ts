import * as z from "zod";
import { type ErrorCode, HaversackError } from "../../contract/errors.ts";
import { systemClock } from "../../wire/clock.ts";
import { asTyped } from "../lenient/arguments.ts";
import { alone, type CallOptions, type Job, orderOf, type Reach } from "../order.ts";
import type { Run } from "../run.ts";
import { clip } from "./output.ts";

/** A picture or a PDF for the model to look at. */
export interface Media {
  path: string;
  mediaType: string;
  base64: string;
}

/** Text for the model. A failure says what to do next. */
export interface ToolResult {
  text: string;
  isError: boolean;
  /** To be given to the model after the text, as a content part. */
  media?: Media;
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
  /** What is offered in place of a tool that both reads and writes, where nothing may be changed. */
  readonly readOnly?: Tool;
  /** Where this tool shows the workspace's root. The file tools beside it take paths that start there. */
  readonly root?: string;
  /** What a call with this input can read or change; nothing, if the input is refused. */
  reach?(input: unknown): Reach | undefined;
  /**
   * Checks `input` itself. Bad input and storage errors come back as results, not as exceptions. The calls on one `run`
   * take effect in the order in which they are started.
   */
  call(run: ToolContext, input: unknown, options?: CallOptions): Promise<ToolResult>;
}

type Output = string | Pick<ToolResult, "text" | "media">;

type Definition<Shape extends z.ZodRawShape, Input = z.output<z.ZodObject<Shape>>> = Pick<
  Tool,
  "name" | "description" | "access"
> & {
  input: Shape;
  /** Left out by a tool that touches neither the files nor the notebook. */
  reach?(input: Input): Reach;
} & (
    | { execute(run: ToolContext, input: Input): Promise<Output>; job?: undefined }
    | { execute?: undefined; job(run: ToolContext, input: Input): Job<Output> }
  );

const OVERTOOK = "[An earlier call that bears on this one had not run. It may have needed approval.]";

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
  not_text: "If it is no picture or PDF that you can view, offer it as a download instead.",
  range_not_satisfiable: "Start nearer the beginning.",
  limit_exceeded: "Work with a smaller part.",
  quota_exceeded: "Nothing can be added until then; tell the user.",
  already_exists: "Set overwrite to replace it, or choose another name.",
  precondition_failed: "Read it again, then make all its line edits in one call.",
  outcome_unknown: "Check whether the change was made before you repeat it.",
  unavailable: "Try again.",
  contended: "Try again.",
  rate_limited: "Try again.",
};

const UNRELATED: Reach = { area: "sessions", path: "", writes: false };

const success = (output: Output): ToolResult => ({
  ...(typeof output === "string" ? { text: output } : output),
  isError: false,
});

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

export function defineTool<Shape extends z.ZodRawShape>(definition: Definition<Shape>): Tool {
  const { name, description, access } = definition;
  // Strict, so that a misspelt `directory` or `overwrite` is an error and not a different call.
  const input = z.strictObject(definition.input);
  const jsonSchema = jsonSchemaOf(input);

  function parse(given: unknown): z.output<z.ZodObject<Shape>> {
    const parsed = input.safeParse(asTyped(given ?? {}, jsonSchema));
    if (!parsed.success) throw new HaversackError("invalid_request", `${z.prettifyError(parsed.error)}\n`);
    return parsed.data as z.output<z.ZodObject<Shape>>;
  }

  // It takes its place in the run's order before it first waits.
  async function attempt(run: ToolContext, given: unknown, options?: CallOptions): Promise<ToolResult> {
    const parsed = parse(given);
    const job = definition.job ? definition.job(run, parsed) : alone(async () => definition.execute(run, parsed));
    const reach = definition.reach?.(parsed) ?? UNRELATED;
    const { outcome, overtook } = await orderOf(run).take(run.clock ?? systemClock, reach, job, options);
    const result = outcome.status === "rejected" ? failure(outcome.reason) : success(outcome.value);
    return overtook ? { ...result, text: `${OVERTOOK}\n${result.text}` } : result;
  }

  return {
    name,
    description,
    access,
    input,
    jsonSchema,
    reach(given) {
      try {
        return definition.reach?.(parse(given));
      } catch (error) {
        if (error instanceof HaversackError) return undefined;
        throw error;
      }
    },
    call: (run, given, options) => attempt(run, given, options).catch(failure),
  };
}
