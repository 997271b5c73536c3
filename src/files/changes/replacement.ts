import { sizeOf } from "../../bucket/body.ts";
import type { Attributes, Body, Bucket, WriteMode } from "../../bucket/bucket.ts";
import { HaversackError } from "../../contract/errors.ts";
import { keyOf } from "../../layout/keys.ts";

/** What a key is to hold, and the call that puts it there. */
export interface Replacement extends Attributes {
  size: number;
  /** The content, if it is at hand. */
  bytes?: Uint8Array;
  /** Its MD5, if that is known without the content. */
  md5?: string;
  /** Whether sending may take long or break off, so that the session hears of it only once it has landed. */
  isSlow?: boolean;
  send(mode: WriteMode, attributes: Attributes): Promise<{ etag: string } | null>;
  /** Called if this is the attempt that was stored, which need not be the last one made. */
  onLanded?(): void;
  /** Called in place of `send`. */
  discard?(): Promise<void>;
}

export const contended = (path: string): HaversackError =>
  new HaversackError("contended", `Other writers kept changing "${path}". Nothing was stored; try again.`, { path });

/** A body for the key at `path`. A stream is spent after one attempt. */
export function sending(bucket: Bucket, path: string, body: Body, contentType?: string): Replacement {
  const bytes = body instanceof Uint8Array ? body : undefined;
  let isSpent = false;
  return {
    size: sizeOf(body),
    bytes,
    contentType,
    isSlow: !bytes,
    async send(mode, attributes) {
      if (isSpent) throw contended(path);
      isSpent = !bytes;
      return bucket.put(keyOf(path), body, mode, attributes);
    },
  };
}
