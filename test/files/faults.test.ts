import { describe, expect, test } from "vitest";
import { type Bucket, BucketFault, OVERWRITE } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { counted } from "../../src/bucket/wrappers/counted.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import type { Checkpoint } from "../../src/contract/files.ts";
import { cleanUpWorkspace } from "../../src/files/cleanup.ts";
import { PART_BYTES } from "../../src/wire/upload.ts";
import { throttled } from "../support/throttled.ts";
import { noAnswer, once } from "./interference.ts";
import {
  bareWorkspace,
  inPieces,
  jumpingClock,
  MiB,
  namesIn,
  patterned,
  refused,
  sameBytes,
  textAt,
  writeAll,
} from "./workspaces.ts";

describe("a conditional write whose answer is lost", () => {
  async function setUp(
    meanwhile: (
      send: () => Promise<unknown>,
      other: ReturnType<typeof bareWorkspace>["files"],
      bucket: Bucket,
    ) => unknown,
  ) {
    const bucket = memoryBucket();
    const other = bareWorkspace(bucket).files;
    await other.write("a", "0");
    const flaky = once(
      bucket,
      ({ method }) => method === "put",
      async (send) => {
        await meanwhile(send, other, bucket);
        throw noAnswer();
      },
    );
    return bareWorkspace(flaky, jumpingClock()).files;
  }

  test.each<[string, Parameters<typeof setUp>[0], string]>([
    ["landed", (send) => send(), "01"],
    ["landed below another edit", (send, other) => send().then(() => other.edit("a", [{ append: "2" }])), "012"],
  ])("is applied once if it %s", async (_, meanwhile, expected) => {
    const files = await setUp(meanwhile);
    const { version } = await files.edit("a", [{ append: "1" }]);
    expect(await textAt(files, "a")).toBe(expected);
    expect(version === (await files.stat("a"))?.version).toBe(expected.endsWith("1"));
  });

  test.each<[string, Parameters<typeof setUp>[0], string]>([
    ["has not landed", () => {}, "0"],
    ["lost to another edit", (send, other) => other.edit("a", [{ append: "2" }]).then(send), "02"],
  ])(
    "is reported as unknown if it is an edit and %s, since it may land on the old content yet",
    async (_, meanwhile, left) => {
      const files = await setUp(meanwhile);
      await expect(files.edit("a", [{ append: "1" }])).rejects.toMatchObject(
        refused("outcome_unknown", /Read the file/),
      );
      expect(await textAt(files, "a")).toBe(left);
    },
  );

  test("is repeated if it is a write and has not landed", async () => {
    const files = await setUp(() => {});
    await files.write("a", "1", { ifVersion: (await files.stat("a"))?.version });
    expect(await textAt(files, "a")).toBe("1");
  });

  test("is reported as unknown, not repeated, when another tool has wiped its trace", async () => {
    const files = await setUp((send, _, bucket) => send().then(() => bucket.put("files/a", toBytes("new"), OVERWRITE)));
    await expect(files.edit("a", [{ append: "1" }])).rejects.toMatchObject(refused("outcome_unknown"));
    expect(await textAt(files, "a")).toBe("new");
  });

  test("is found below an overwrite, and not repeated", async () => {
    const files = await setUp((send, other) => send().then(() => other.write("a", "new")));
    await files.edit("a", [{ append: "1" }]);
    expect(await textAt(files, "a")).toBe("new");
  });

  test("does not fail on its own success", async () => {
    const files = await setUp((send) => send());
    expect(await files.write("b", "x", { ifAbsent: true })).toMatchObject({
      version: (await files.stat("b"))?.version,
    });
  });
});

describe("with one write a second to a key", () => {
  function setUp() {
    const clock = jumpingClock();
    const { bucket, refused } = throttled(memoryBucket({ clock }), clock);
    return { refused, replica: () => bareWorkspace(bucket, clock).files };
  }

  test("writes and edits of one file succeed back to back", async () => {
    const files = setUp().replica();
    await files.write("a", "1");
    await files.write("a", inPieces(patterned(2 * MiB)), { size: 2 * MiB });
    await files.write("a", patterned(PART_BYTES + 1));
    const { version } = await files.write("a", "2");
    await files.write("a", "3", { ifVersion: version });
    await files.edit("a", [{ append: "4" }]);
    await files.edit("a", [{ append: "5" }]);
    expect(await textAt(files, "a")).toBe("345");
    await files.delete("a");
    await files.write("b", patterned(2 * MiB));
    await files.copy("b", "c");
    await files.move("c", "b", { overwrite: true });
    expect(await namesIn(files)).toEqual(["b"]);
  });

  test("8 replicas' edits of one file all land", async () => {
    const { replica } = setUp();
    await Promise.all([..."abcdefgh"].map((append) => replica().edit("a", [{ append }])));
    expect([...((await textAt(replica(), "a")) ?? "")].sort()).toEqual([..."abcdefgh"]);
  });

  test("8 replicas' overwrites of one file all succeed", async () => {
    const { replica } = setUp();
    await Promise.all([..."abcdefgh"].map((text) => replica().write("a", text)));
    expect(await textAt(replica(), "a")).toMatch(/^[a-h]$/);
  });

  test("directories made in one parent do not wait for each other", async () => {
    const { replica, refused } = setUp();
    for (const name of "abc") await replica().createDirectory(`out/${name}`);
    expect(refused).toEqual([]);
  });
});

describe("a move", () => {
  const tree = Object.fromEntries(Array.from({ length: 205 }, (_, n) => [`from/${n}`, `${n}`]));

  test("loses nothing wherever it is interrupted, and a repeat finishes it", async () => {
    for (const calls of [3, 100, 405, 406, 409, 412, 418]) {
      const bucket = memoryBucket();
      const { files } = bareWorkspace(bucket);
      await writeAll(files, tree);
      let left = calls;
      const dying = intercept(bucket, (_, send) =>
        left-- > 0 ? send() : Promise.reject(new BucketFault("refused", "Down.")),
      );
      await expect(bareWorkspace(dying).files.move("from", "to")).rejects.toMatchObject(refused("outcome_unknown"));
      await files.move("from", "to", { overwrite: true });
      expect(await namesIn(files, "")).toEqual([
        "to/",
        ...Object.values(tree)
          .map((n) => `to/${n}`)
          .sort(),
      ]);
    }
  });

  test("goes in bounded steps when asked", async () => {
    const { files } = bareWorkspace(memoryBucket());
    await writeAll(files, tree);
    const { cursor } = await files.move("from", "to", { stepwise: true });
    expect(await namesIn(files, "from")).toHaveLength(5);
    expect(await files.move("from", "to", { stepwise: true, cursor })).toEqual({});
    expect(await files.list("from")).toBeNull();
  });

  test("keeps a source that was edited while it was copied", async () => {
    const bucket = memoryBucket();
    const { files } = bareWorkspace(bucket);
    await files.write("a", "old");
    const racing = once(
      bucket,
      ({ method, keys }) => method === "put" && keys[0] === "files/b",
      (send) => files.write("a", "new").then(send),
    );
    await expect(bareWorkspace(racing).files.move("a", "b")).rejects.toMatchObject(
      refused("precondition_failed", /kept/),
    );
    expect(await textAt(files, "a")).toBe("new");
  });
});

test("a batch of create-only files that breaks off is not called safe to repeat", async () => {
  const failing = once(
    memoryBucket(),
    ({ keys }) => keys[0] === "files/b",
    () => Promise.reject(new BucketFault("refused", "Down.")),
  );
  const batch = ["a", "b"].map((path) => ({ path, content: "x", ifAbsent: true }));
  await expect(bareWorkspace(failing).files.writeMany(batch)).rejects.toMatchObject(refused("outcome_unknown", /Some/));
});

test("a file and a directory that a race left under one name both stay readable and deletable", async () => {
  const bucket = memoryBucket();
  for (const path of ["a", "a/b"]) await bucket.put(`files/${path}`, toBytes(path), OVERWRITE);
  const { files } = bareWorkspace(bucket);
  expect([await namesIn(files), await textAt(files, "a"), await textAt(files, "a/b")]).toEqual([
    ["a", "a/", "a/b"],
    "a",
    "a/b",
  ]);
  expect([await files.delete("a"), await files.delete("a/b")]).toEqual([true, true]);
});

describe("an upload", () => {
  const content = patterned(PART_BYTES + 9);

  async function interrupted(bucket: Bucket) {
    const failing = intercept(bucket, ({ body }, send) =>
      body instanceof Uint8Array && body.length === 9 ? Promise.reject(new BucketFault("refused", "Down.")) : send(),
    );
    const checkpoints: Checkpoint[] = [];
    const onCheckpoint = (checkpoint: Checkpoint) => checkpoints.push(checkpoint);
    await expect(bareWorkspace(failing).files.write("a", content, { onCheckpoint })).rejects.toThrow();
    return checkpoints.at(-1);
  }

  test("that is resumed sends only the parts that are missing or have changed", async () => {
    for (const changed of [false, true]) {
      const { bucket, tally, reset } = counted(memoryBucket());
      const resume = await interrupted(bucket);
      const now = changed ? content.with(0, 1) : content;
      reset();
      await bareWorkspace(bucket).files.write("a", now, { resume });
      expect(tally.bytesUp).toBe(changed ? content.length : 9);
      expect(sameBytes(await (await bucket.get("files/a"))?.bytes(), now)).toBe(true);
    }
  });

  test("that was left for a week is dropped by tidying, and no sooner", async () => {
    const clock = jumpingClock();
    const bucket = memoryBucket({ clock });
    const resume = await interrupted(bucket);
    const { files, scope } = bareWorkspace(bucket, clock);
    expect(await cleanUpWorkspace(scope, { dryRun: false })).toMatchObject({ abandonedUploads: 0 });
    await clock.sleep(8 * 24 * 3600_000);
    for (const dryRun of [true, false])
      expect(await cleanUpWorkspace(scope, { dryRun })).toMatchObject({ abandonedUploads: 1 });
    await expect(files.write("a", content, { resume })).rejects.toMatchObject(refused("not_found"));
  });

  test("with a condition loses to a write that lands while its parts are joined", async () => {
    const bucket = memoryBucket();
    const { files } = bareWorkspace(bucket);
    const racing = once(
      bucket,
      ({ method }) => method === "completeUpload",
      (send) => files.write("a", "first").then(send),
    );
    await expect(bareWorkspace(racing).files.write("a", content, { ifAbsent: true })).rejects.toMatchObject(
      refused("precondition_failed"),
    );
    expect((await bucket.list({ prefix: "" })).objects).toMatchObject([{ key: "files/a", size: 5 }]);
  });
});
