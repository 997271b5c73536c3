import { md5 } from "@noble/hashes/legacy.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import type { Bytes } from "../../contract/bytes.ts";
import type { ByteRange } from "../../contract/files.ts";
import { type Clock, systemClock } from "../../wire/clock.ts";
import { concat, piecesOf, streamFrom } from "../../wire/streams.ts";
import { bytesOfBody } from "../body.ts";
import type { Attributes, Bucket, ObjectHead, Part, StoredObject } from "../bucket.ts";
import { allows, chooseParts, resolveRange, unknownUpload } from "../rules.ts";
import { ObjectIndex } from "./object-index.ts";

interface Content {
  content: Bytes;
  size: number;
  etag: string;
}

interface Upload {
  key: string;
  attributes?: Attributes;
  parts: Map<number, Content>;
}

let buckets = 0;

const describe = (content: Bytes): Content => ({ content, size: content.length, etag: bytesToHex(md5(content)) });

function serve({ content, ...head }: ObjectHead & Content, wanted?: ByteRange): StoredObject {
  const range = wanted && resolveRange(wanted, head.size);
  const copy = (): Bytes => content.slice(range?.offset, range && range.offset + range.length);
  return { ...head, range, stream: () => streamFrom(piecesOf(copy())), bytes: async () => copy() };
}

/** A bucket that lasts as long as this object does. It sets no timers, and its ETags follow content as S3's do. */
export function memoryBucket({ clock = systemClock }: { clock?: Pick<Clock, "now"> } = {}): Bucket {
  const index = new ObjectIndex<ObjectHead & Content>();
  const uploads = new Map<string, Upload>();
  let uploadsStarted = 0;

  function store(key: string, content: Bytes, { contentType, metadata }: Attributes = {}): { etag: string } {
    const object = { ...describe(content), key, modifiedAt: clock.now(), contentType, metadata: { ...metadata } };
    index.set(object);
    return { etag: object.etag };
  }

  function uploadOf(key: string, id: string): Upload {
    const upload = uploads.get(id);
    if (upload?.key !== key) throw unknownUpload();
    return upload;
  }

  function complete(key: string, id: string, named: readonly Part[]): { etag: string } {
    const { parts, attributes } = uploadOf(key, id);
    const content = concat(chooseParts(parts, named).map((part) => part.content));
    uploads.delete(id);
    return store(key, content, attributes);
  }

  return {
    identity: `memory:${++buckets}/`,
    throttlesKeys: false,
    async get(key, range) {
      const object = index.get(key);
      return object ? serve(object, range) : null;
    },
    async getIfChanged(key, etag) {
      const object = index.get(key);
      if (!object) return null;
      return object.etag === etag ? "unchanged" : serve(object);
    },
    async head(key) {
      const object = index.get(key);
      if (!object) return null;
      const { content: _, ...head } = object;
      return head;
    },
    async put(key, body, mode, attributes) {
      const content = body instanceof Uint8Array ? new Uint8Array(body) : await bytesOfBody(body);
      return allows(mode, index.get(key)) ? store(key, content, attributes) : null;
    },
    async delete(keys) {
      for (const key of keys) index.delete(key);
    },
    async deleteIf(key, etag) {
      if (index.get(key)?.etag !== etag) return false;
      index.delete(key);
      return true;
    },
    async copy(from, to, mode, { sourceEtag, attributes } = {}) {
      const source = index.get(from);
      if (!source || (sourceEtag ?? source.etag) !== source.etag || !allows(mode, index.get(to))) return null;
      return store(to, source.content, attributes ?? source);
    },
    list: async (request) => index.list(request),
    async startUpload(key, attributes) {
      const id = `upload-${++uploadsStarted}`;
      uploads.set(id, { key, attributes, parts: new Map() });
      return id;
    },
    async putPart(key, upload, number, body) {
      const part = describe(await bytesOfBody(body));
      uploadOf(key, upload).parts.set(number, part);
      return { number, etag: part.etag };
    },
    completeUpload: async (key, id, parts) => complete(key, id, parts),
    async completeUploadIf(key, id, parts, mode) {
      uploadOf(key, id);
      return allows(mode, index.get(key)) ? complete(key, id, parts) : null;
    },
    async abortUpload(key, id) {
      if (uploads.get(id)?.key === key) uploads.delete(id);
    },
  };
}
