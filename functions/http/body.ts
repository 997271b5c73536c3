import type * as z from "zod";
import type { Bytes } from "../../src/contract/bytes.ts";
import { HaversackError, messageOf } from "../../src/contract/errors.ts";
import { checkLimit, type Limits } from "../../src/contract/limits.ts";
import { gather, piecesOf } from "../../src/wire/streams.ts";
import { validate } from "./validate.ts";

/** Room for what surrounds the content in a body. The core applies the exact limit to the content itself. */
const ENVELOPE_BYTES = 64 * 1024;

const strictDecoder = new TextDecoder("utf-8", { fatal: true });

/** The media type of the request's body, without parameters. */
export function mediaTypeOf(request: Request): string {
  return (request.headers.get("Content-Type") ?? "").replace(/\s*;.*/, "").toLowerCase();
}

/** The body's declared length, and its pieces as they arrive. `check` sees that length at once, then each running total. */
export function bodyOf(
  request: Request,
  check: (size: number) => void,
): { pieces: AsyncIterable<Uint8Array>; size?: number } {
  const declared = request.headers.get("Content-Length");
  const size = declared === null ? undefined : Number(declared);
  check(size ?? 0);
  async function* pieces(): AsyncGenerator<Uint8Array> {
    let seen = 0;
    try {
      for await (const piece of piecesOf(request.body ?? "")) {
        seen += piece.length;
        check(seen);
        yield piece;
      }
    } catch (cause) {
      if (cause instanceof HaversackError) throw cause;
      throw new HaversackError("invalid_request", "The request's body was cut short.", {}, { cause });
    }
  }
  return { pieces: pieces(), size };
}

/** The whole body. One that is over the limit is refused by its declared length, or as soon as it gets there. */
export async function readBytes(request: Request, limits: Limits, limit: keyof Limits): Promise<Bytes> {
  const { pieces } = bodyOf(request, (size) => {
    if (size > limits[limit] + ENVELOPE_BYTES) checkLimit(limits, limit, size, "The request's body");
  });
  return gather(pieces);
}

export function decodeBody(bytes: Uint8Array, code: "invalid_request" | "invalid_entry" = "invalid_request"): string {
  try {
    return strictDecoder.decode(bytes);
  } catch (cause) {
    throw new HaversackError(code, "The body is not UTF-8; send it as UTF-8.", {}, { cause });
  }
}

/** JSON text as a checked value. No body at all counts as `{}`. */
export function parseJson<T>(text: string, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = JSON.parse(text || "{}");
  } catch (cause) {
    throw new HaversackError("invalid_request", `The body is not valid JSON: ${messageOf(cause).toWellFormed()}`);
  }
  return validate(schema, value, "body");
}
