/** Bytes that `fetch`, `Blob` and WebCrypto accept. */
export type Bytes = Uint8Array<ArrayBuffer>;

const encoder = new TextEncoder();
const decoder = new TextDecoder();

export const toBytes = (text: string): Bytes => encoder.encode(text);

export const toText = (bytes: Uint8Array): string => decoder.decode(bytes);

/** Anything that holds a file's content. Text is stored as UTF-8. */
export type Content = string | Uint8Array | Blob | ReadableStream<Uint8Array>;
