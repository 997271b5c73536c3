import { expect, test } from "vitest";
import type { Checkpoint } from "../../../src/contract/files.ts";
import { PART_BYTES } from "../../../src/wire/upload.ts";
import type { Site } from "../../support/ways.ts";
import { freshSession, inPieces, MiB, patterned, refused, sameBytes, textAt } from "../workspaces.ts";

const large = patterned(PART_BYTES + 1000);

export function uploadBehaviour(site: Site) {
  const pending = async (prefix: string) => (await site.bucket.list({ prefix: `${prefix}uploads/` })).objects;

  test("a stream of unknown length goes up in parts, with progress, and leaves nothing behind", async () => {
    const { files, prefix } = freshSession(site);
    const progress: number[] = [];
    const written = await files.write("a.mp4", inPieces(large), { onProgress: (sent) => progress.push(sent) });
    const file = await files.read("a.mp4");
    expect(file).toMatchObject({ ...written, size: large.length, contentType: "video/mp4" });
    expect(sameBytes(await file?.bytes(), large)).toBe(true);
    expect([progress, await pending(prefix)]).toEqual([[PART_BYTES, large.length], []]);
  });

  test("an interrupted upload is resumed on another replica, from a checkpoint saved as JSON", async () => {
    const { files, again } = freshSession(site);
    const stop = new AbortController();
    let saved = "";
    function onCheckpoint(checkpoint: Checkpoint) {
      saved ||= JSON.stringify(checkpoint);
      stop.abort();
    }
    const options = { onCheckpoint, signal: stop.signal, ifAbsent: true };
    await expect(files.write("a", new Blob([large]), options)).rejects.toMatchObject({ name: "AbortError" });
    expect(await files.stat("a")).toBeNull();
    await again().write("a", large, { resume: JSON.parse(saved) });
    expect(sameBytes(await (await files.read("a"))?.bytes(), large)).toBe(true);
  });

  test("an upload's condition is checked again when it completes", async () => {
    const { files, prefix } = freshSession(site);
    const upload = await files.uploads.start("a", { ifAbsent: true });
    const part = await files.uploads.putPart("a", upload, 1, "late", 4);
    await files.write("a", "first");
    await expect(files.uploads.complete("a", upload, [part])).rejects.toMatchObject(refused("precondition_failed"));
    await files.uploads.abort("a", upload);
    expect([await textAt(files, "a"), await pending(prefix)]).toEqual(["first", []]);
  });

  test("a completion may be repeated, and an upload serves only its own path", async () => {
    const { files } = freshSession(site);
    const upload = await files.uploads.start("a");
    await expect(files.uploads.putPart("b", upload, 1, "x", 1)).rejects.toMatchObject(refused("not_found"));
    const part = await files.uploads.putPart("a", upload, 1, "x", 1);
    await expect(files.uploads.complete("a", upload, [part, part])).rejects.toMatchObject(refused("invalid_request"));
    const written = await files.uploads.complete("a", upload, [part]);
    expect(await files.uploads.complete("a", upload, [part])).toEqual(written);
  });

  test("a file over the limit is refused by its size, or by its part's number", async () => {
    const { files } = freshSession(site);
    const overLimit = refused("limit_exceeded", /fileBytes/);
    await expect(files.write("a", new Uint8Array(20 * MiB + 1))).rejects.toMatchObject(overLimit);
    await expect(files.uploads.putPart("a", await files.uploads.start("a"), 4, "x", 1)).rejects.toMatchObject(
      overLimit,
    );
  });

  test("a stream that is not its stated size stores nothing", async () => {
    const { files } = freshSession(site);
    for (const size of [2 * MiB - 1, 2 * MiB + 1]) {
      const stream = inPieces(large.subarray(0, 2 * MiB));
      await expect(files.write("a", stream, { size })).rejects.toMatchObject(refused("invalid_request", /stated/));
    }
    expect(await files.stat("a")).toBeNull();
  });
}
