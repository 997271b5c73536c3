import { NO_ABILITIES } from "../../src/bucket/abilities.ts";
import { bytesOfBody } from "../../src/bucket/body.ts";
import { type Abilities, type Bucket, OVERWRITE, type WriteMode } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";

/** What the probe finds on each kind of store. */
export const STORES = {
  s3: Object.fromEntries(Object.keys(NO_ABILITIES).map((name) => [name, true])) as unknown as Abilities,
  r2: { ...NO_ABILITIES, updateNeedsKey: true },
  oldMinio: { ...NO_ABILITIES, copy: true, copyIfSource: true, conditionalCompletion: true },
};

/**
 * A memory bucket with only the abilities that are named. As real stores do, it accepts a condition that it cannot
 * keep, and ignores it. Without `copy` it lacks that call.
 */
export function bucketWith(can: Partial<Abilities>, options?: Parameters<typeof memoryBucket>[0]): Bucket {
  const memory = memoryBucket(options) as Required<Bucket>;

  // The memory bucket acts before it answers, so a write and its fallback are one step if neither is awaited first.
  async function write<T>(mode: WriteMode, send: (mode: WriteMode) => Promise<T>) {
    const creates = mode.kind === "update" && !can.updateNeedsKey;
    const [stored, created] = await Promise.all([send(mode), creates ? send({ kind: "create" }) : null]);
    return stored ?? created;
  }

  return {
    ...memory,
    async put(key, sent, mode, attributes) {
      const body = sent instanceof Uint8Array ? sent : await bytesOfBody(sent);
      return write(mode, (as) => memory.put(key, body, as, attributes));
    },
    deleteIf: (key, etag) =>
      can.conditionalDelete ? memory.deleteIf(key, etag) : memory.delete([key]).then(() => true),
    copy: can.copy
      ? (from, to, mode, { sourceEtag, attributes } = {}) =>
          write(can.copyIfTarget ? mode : OVERWRITE, (as) =>
            memory.copy(from, to, as, { sourceEtag: can.copyIfSource ? sourceEtag : undefined, attributes }),
          )
      : undefined,
    async completeUploadIf(key, upload, parts, mode) {
      const creates = mode.kind === "update" && !can.updateNeedsKey && !(await memory.head(key));
      return memory.completeUploadIf(key, upload, parts, creates || !can.conditionalCompletion ? OVERWRITE : mode);
    },
  };
}
