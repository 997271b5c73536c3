// The part of Cloudflare's R2 binding that Haversack uses, so that nobody needs @cloudflare/workers-types to compile it.

/** What is used of an `R2Object`. */
export interface R2Head {
  key: string;
  size: number;
  etag: string;
  uploaded: Date;
  httpMetadata?: { contentType?: string };
  customMetadata?: Record<string, string>;
}

/** What is used of an `R2ObjectBody`. */
export interface R2Body extends R2Head {
  body: unknown;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** An `R2Bucket`. Options and bodies are loosely typed, because each runtime declares streams of its own. */
export interface R2Binding {
  head(key: string): Promise<R2Head | null>;
  get(key: string, options?: object): Promise<R2Head | R2Body | null>;
  put(key: string, value: unknown, options?: object): Promise<R2Head | null>;
  delete(keys: string[]): Promise<void>;
  list(
    options?: object,
  ): Promise<{ objects: R2Head[]; delimitedPrefixes: string[]; truncated: boolean; cursor?: string }>;
  createMultipartUpload(key: string, options?: object): Promise<{ uploadId: string }>;
  resumeMultipartUpload(
    key: string,
    uploadId: string,
  ): {
    uploadPart(partNumber: number, value: unknown): Promise<{ etag: string }>;
    complete(parts: { partNumber: number; etag: string }[]): Promise<R2Head>;
    abort(): Promise<void>;
  };
}
