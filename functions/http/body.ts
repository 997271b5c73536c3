import type * as z from "zod";
import type { Bytes } from "../../src/contract/bytes.ts";
import { HaversackError, messageOf } from "../../src/contract/errors.ts";
import { checkLimit, type Limits } from "../../src/contract/limits.ts";
import { sleep } from "../../src/wire/clock.ts";
import { checkBodyJson } from "../../src/wire/jsonl.ts";
import { concat, piecesOf } from "../../src/wire/streams.ts";
import { SHARES, UNCOUNTED_BYTES } from "../memory.ts";
import { validate } from "./validate.ts";

/** Room for what surrounds the content in a body. The core applies the exact limit to the content itself. */
const ENVELOPE_BYTES = 64 * 1024;

/** Besides itself, a body becomes text of up to twice its size, and then the bytes to store and their copy. */
const BODY_COPIES = 4;

/** A large body that stops arriving for this long is given up, because others may need the room that it holds. */
const STALL_MS = 20_000;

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

async function unlessStalled<T>(arrival: Promise<T>): Promise<T> {
  const timer = new AbortController();
  const stalled = sleep(STALL_MS, timer.signal).then((): never => {
    throw new HaversackError("invalid_request", `The request's body stopped arriving for ${STALL_MS / 1000} s.`);
  });
  return Promise.race([arrival, stalled]).finally(() => timer.abort());
}

/**
 * The whole body. One that is over the limit is refused by its declared length, or as soon as it gets there. Memory is
 * reserved for what has arrived, so that a slow sender holds no more than it has sent.
 */
export async function readBytes(request: Request, limits: Limits, limit: keyof Limits): Promise<Bytes> {
  const arriving = bodyOf(request, (size) => {
    if (size > limits[limit] + ENVELOPE_BYTES) checkLimit(limits, limit, size, "The request's body");
  }).pieces[Symbol.asyncIterator]();
  const share = SHARES.get(request);
  const pieces: Uint8Array[] = [];
  for (let size = 0; ; ) {
    const next = await (size > UNCOUNTED_BYTES ? unlessStalled(arriving.next()) : arriving.next());
    await share?.hold(next.done ? BODY_COPIES * size : next.value.length).catch(async (error: unknown) => {
      await arriving.return?.();
      throw error;
    });
    if (next.done) return concat(pieces);
    pieces.push(next.value);
    size += next.value.length;
  }
}

export function decodeBody(bytes: Uint8Array, code: "invalid_request" | "invalid_entry" = "invalid_request"): string {
  try {
    return strictDecoder.decode(bytes);
  } catch (cause) {
    throw new HaversackError(code, "The body is not UTF-8; send it as UTF-8.", {}, { cause });
  }
}

/** Runs a check of the body's JSON, and answers its `SyntaxError` with a 400. */
export function refuseBadJson(check: () => void): void {
  try {
    check();
  } catch (cause) {
    if (cause instanceof HaversackError) throw cause;
    throw new HaversackError("invalid_request", `The body is not valid JSON: ${messageOf(cause)}`);
  }
}

/** JSON text as a checked value. No body at all counts as `{}`. */
export function parseJson<T>(text: string, schema: z.ZodType<T>, limits: Limits): T {
  refuseBadJson(() => checkBodyJson(text || "{}", limits));
  return validate(schema, JSON.parse(text || "{}"), "body");
}
