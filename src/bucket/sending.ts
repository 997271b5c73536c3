import { type Bytes, streamFrom } from "../contract/bytes.ts";
import { bytesOfBody, piecesOfBody } from "./body.ts";
import type { Body } from "./bucket.ts";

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
