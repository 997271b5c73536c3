import * as z from "zod";

const Progress = z.object({
  began: z.number(),
  /** The folders up to this key have been tidied. */
  done: z.string(),
  /** The objects up to this key have been measured, with these sums and this earliest date. */
  after: z.string().optional(),
  bytes: z.number(),
  objects: z.number(),
  next: z.number().optional(),
});

/** How far the visit to a large session or workspace has got. */
export type Progress = z.output<typeof Progress>;

/** Undefined for damaged text, so that the visit starts again. */
export function parseProgress(text: string): Progress | undefined {
  try {
    return Progress.parse(JSON.parse(text), { jitless: true });
  } catch {
    return undefined;
  }
}
