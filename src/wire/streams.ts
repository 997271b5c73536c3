import { type Bytes, type Content, toBytes } from "../contract/bytes.ts";

export function concat(parts: readonly Uint8Array[]): Bytes {
  const whole = new Uint8Array(parts.reduce((size, part) => size + part.length, 0));
  let offset = 0;
  for (const part of parts) {
    whole.set(part, offset);
    offset += part.length;
  }
  return whole;
}

/** A stream that takes from `source` only as fast as it is read. */
export function streamFrom<T>(source: AsyncIterable<T>): ReadableStream<T> {
  const iterator = source[Symbol.asyncIterator]();
  return new ReadableStream<T>(
    {
      async pull(controller) {
        const next = await iterator.next();
        if (next.done) controller.close();
        else controller.enqueue(next.value);
      },
      async cancel() {
        await iterator.return?.();
      },
    },
    { highWaterMark: 0 },
  );
}

/** The content piece by piece. Reads through a reader, because Safari's streams are not iterable. */
export async function* piecesOf(content: Content): AsyncGenerator<Uint8Array> {
  if (typeof content === "string") return yield toBytes(content);
  if (content instanceof Uint8Array) return yield content;
  const reader = (content instanceof Blob ? content.stream() : content).getReader();
  try {
    for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
  } finally {
    await reader.cancel().catch(() => {});
  }
}

/** All the pieces as one copy. */
export async function gather(pieces: AsyncIterable<Uint8Array>): Promise<Bytes> {
  const held: Uint8Array[] = [];
  for await (const piece of pieces) held.push(piece);
  return concat(held);
}

const responsesByBody = new WeakMap<object, Response>();

/** Node cancels an unread body once its response is garbage, and the body then reads as empty. This ties the two. */
export function keepWithBody(response: Response): Response {
  if (response.body) responsesByBody.set(response.body, response);
  return response;
}
