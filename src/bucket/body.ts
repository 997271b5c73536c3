import type { Bytes } from "../contract/bytes.ts";
import { HaversackError, messageOf } from "../contract/errors.ts";
import { gather, piecesOf, streamFrom } from "../wire/streams.ts";
import type { Body } from "./bucket.ts";

export const sizeOf = (body: Body): number => (body instanceof Uint8Array ? body.length : body.size);

/** A stream that breaks off is its sender's failure, and must not pass for one of the store. */
async function* piecesOfStream(stream: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  try {
    yield* piecesOf(stream);
  } catch (cause) {
    if (cause instanceof HaversackError) throw cause;
    throw new HaversackError("invalid_request", `The body broke off: ${messageOf(cause)}`, {}, { cause });
  }
}

/**
 * A body piece by piece, failing if it is not the size it stated. The piece that completes it is held back until the
 * stream has ended well, or a store that counts bytes would keep the front of a body that went on to fail.
 */
export async function* piecesOfBody(body: Body): AsyncGenerator<Uint8Array> {
  if (body instanceof Uint8Array) return yield body;
  let seen = 0;
  let last: Uint8Array | undefined;
  for await (const piece of piecesOfStream(body.stream)) {
    seen += piece.length;
    if (seen > body.size) break;
    if (seen < body.size) yield piece;
    else last ??= piece;
  }
  if (seen !== body.size) {
    const problem = seen > body.size ? "is longer than" : `ended after ${seen} of`;
    throw new HaversackError("invalid_request", `The body ${problem} its stated ${body.size} bytes.`);
  }
  if (last) yield last;
}

/** A copy of the whole body. */
export const bytesOfBody = (body: Body): Promise<Bytes> => gather(piecesOfBody(body));

export type Payload = Bytes | ReadableStream<Uint8Array>;

/** Exists only in workerd, where it is the one way to tell `fetch` or a binding how long a stream is. */
declare const FixedLengthStream: new (size: number) => TransformStream<Uint8Array, Uint8Array>;

export const IN_WORKERD = typeof FixedLengthStream === "function";

/** A stream this short is gathered first, so that a slow sender holds no connection to the store. */
const GATHER_BYTES = 256 * 1024;

/** Hands a body to a provider. If the body itself fails, that error is thrown, and not what the provider made of it. */
export async function sending<T>(body: Body, send: (payload: Payload) => Promise<T>): Promise<T> {
  if (body instanceof Uint8Array) return send(body as Bytes);
  if (body.size <= GATHER_BYTES) return send(await bytesOfBody(body));
  const failures: unknown[] = [];
  const pieces = (async function* (): AsyncGenerator<Uint8Array> {
    try {
      yield* piecesOfBody(body);
    } catch (error) {
      failures.push(error);
      throw error;
    }
  })();
  const stream = streamFrom(pieces);
  try {
    return await send(IN_WORKERD ? stream.pipeThrough(new FixedLengthStream(body.size)) : stream);
  } catch (error) {
    throw failures[0] ?? error;
  } finally {
    // A provider may answer before it has read everything.
    pieces.return(undefined).catch(() => {});
  }
}
