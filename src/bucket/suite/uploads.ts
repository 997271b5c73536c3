import { deepStrictEqual as equal, rejects } from "node:assert";
import { digest, MiB, namesIn, noise, streamed } from "./bodies.ts";
import { type Checks, hasFields } from "./check.ts";

export const uploadChecks: Checks = {
  async "joins parts that came in any order, and shows nothing before then"(bucket) {
    const bytes = noise(5 * MiB + 7);
    const attributes = { contentType: "video/mp4", metadata: { a: "b" } };
    const upload = await bucket.startUpload("big", attributes);
    const second = await bucket.putPart("big", upload, 2, bytes.subarray(5 * MiB));
    const first = await bucket.putPart("big", upload, 1, streamed(bytes.subarray(0, 5 * MiB)));
    equal(await namesIn(bucket), []);
    const { etag } = await bucket.completeUpload("big", upload, [second, first]);
    const object = await bucket.get("big");
    hasFields(object, { etag, size: bytes.length, ...attributes });
    equal(digest(await new Response(object?.stream()).arrayBuffer()), digest(bytes));
  },

  async "refuses parts that do not make a file, and an upload that was aborted"(bucket) {
    const upload = await bucket.startUpload("big");
    const first = await bucket.putPart("big", upload, 1, noise(3));
    const second = await bucket.putPart("big", upload, 2, noise(3));
    for (const wrong of [[first, second], [{ number: 1, etag: "0".repeat(32) }], [{ ...first, number: 3 }], []]) {
      await rejects(bucket.completeUpload("big", upload, wrong), { code: "invalid_request" });
    }
    await bucket.abortUpload("big", upload);
    await bucket.abortUpload("big", upload);
    await rejects(bucket.putPart("big", upload, 1, noise(3)), { code: "not_found" });
    await rejects(bucket.completeUpload("big", upload, [first]), { code: "not_found" });
    equal(await namesIn(bucket), []);
  },

  async "knows an upload only by its own key and id"(bucket, { unknownUploadFaults }) {
    const upload = await bucket.startUpload("a");
    const part = await bucket.putPart("a", upload, 1, noise(3));
    for (const [key, id] of Object.entries({ b: upload, a: "made-up" })) {
      await rejects(bucket.putPart(key, id, 1, noise(3)), { code: "not_found" });
      const code = unknownUploadFaults ? "unavailable" : "not_found";
      await rejects(bucket.completeUpload(key, id, [part]), { code });
    }
    await bucket.completeUpload("a", upload, [part]);
    equal(await namesIn(bucket), ["a"]);
  },
};
