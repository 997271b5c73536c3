// Compiled, never run, by errors.test.ts. A `@ts-expect-error` that finds no error fails the compilation.
import { HaversackError, hasCode } from "../../src/index.ts";

type Same<A, B> = [A, B] extends [B, A] ? true : false;

export function narrows(error: unknown): void {
  if (hasCode(error, "limit_exceeded")) {
    true satisfies Same<typeof error.fields.max, number | undefined>;
    true satisfies Same<typeof error.fields.line, undefined>;
    true satisfies Same<typeof error.status, 413>;
  }
  if (error instanceof HaversackError && error.code === "limit_exceeded") {
    true satisfies Same<typeof error.fields.limit, string | undefined>;
    true satisfies Same<typeof error.fields.path, undefined>;
  }
  if (hasCode(error, "invalid_entry", "not_found")) {
    true satisfies Same<typeof error.code, "invalid_entry" | "not_found">;
    // @ts-expect-error No code has this field.
    error.fields.lines;
  }
}

new HaversackError("limit_exceeded", "Too large.", { limit: "entryBytes", max: 1 });
// @ts-expect-error The field is another code's.
new HaversackError("limit_exceeded", "Too large.", { line: 1 });
// @ts-expect-error This code has no fields.
new HaversackError("forbidden", "Not yours.", { path: "a" });
// @ts-expect-error The field has another type.
new HaversackError("invalid_entry", "Not JSON.", { line: "1" });
// @ts-expect-error No code has this field.
new HaversackError("invalid_entry", "Not JSON.", { line: 1, column: 1 });
