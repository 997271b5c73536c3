import type * as z from "zod";
import { HaversackError } from "../../src/contract/errors.ts";

/** Checks a value from a request. `part` says where it came from. */
export function validate<T>(schema: z.ZodType<T>, value: unknown, part: "body" | "query"): T {
  // Compiling a schema costs more than the few checks that one isolate makes with it.
  const result = schema.safeParse(value, { jitless: true });
  if (result.success) return result.data;
  const faults = result.error.issues.slice(0, 3).map(({ path, message }) => `${[part, ...path].join(".")}: ${message}`);
  throw new HaversackError("invalid_request", `${faults.join("; ")}.`);
}

const BOOLEANS = new Map([
  ["", true],
  ["true", true],
  ["1", true],
  ["false", false],
  ["0", false],
]);

function typed(text: string, schema: z.core.$ZodType): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def.type === "optional" || def.type === "default") return typed(text, def.innerType);
  if (def.type === "boolean") return BOOLEANS.get(text) ?? text;
  return def.type === "number" && /^-?\d+(\.\d+)?$/.test(text) ? Number(text) : text;
}

/** The query string as the schema's strings, numbers and booleans. A flag with no value is true. */
export function parseQuery<S extends z.ZodObject>(query: URLSearchParams, schema: S): z.output<S> {
  const values: Record<string, unknown> = {};
  for (const [name, field] of Object.entries(schema.shape)) {
    const [text, ...more] = query.getAll(name);
    if (more.length) throw new HaversackError("invalid_request", `query.${name} is given more than once.`);
    if (text !== undefined) values[name] = typed(text, field);
  }
  return validate(schema, values, "query") as z.output<S>;
}
