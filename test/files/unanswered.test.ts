import { describe, expect, test } from "vitest";
import type { Abilities, Bucket } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { bucketWith, STORES } from "../support/abilities.ts";
import { changes, deletes, heldUp, noAnswer, once } from "./interference.ts";
import { bareWorkspace, jumpingClock, refused, textAt } from "./workspaces.ts";

function replicasOn(can: Abilities) {
  const clock = jumpingClock();
  const bucket = bucketWith(can, { clock });
  const through = (link: Bucket) => bareWorkspace(link, clock, can).files;
  /** A replica whose first change to `a` lands, is followed by `meanwhile`, and gets no answer. */
  const unanswered = (meanwhile: () => Promise<unknown>) =>
    through(
      once(bucket, changes("files/a"), async (send) => {
        await send();
        await meanwhile();
        throw noAnswer();
      }),
    );
  return { clock, bucket, through, unanswered, files: through(bucket) };
}

describe("a conditional DELETE that gets no answer", () => {
  test.each([
    ["file", "files/a", (files) => files.write("a", "same"), (files) => files.delete("a")],
    ["directory", "files/a/", (files) => files.createDirectory("a"), (files) => files.removeDirectory("a")],
  ])("cannot take a %s that is made again after another replica's delete", async (_, key, create, remove) => {
    const { bucket, files, through, clock } = replicasOn(STORES.s3);
    await create(files);
    const held = heldUp(bucket, deletes(key));
    await remove(through(once(held.bucket, deletes(key), (send) => remove(files).then(send))));
    await expect(create(files)).rejects.toMatchObject(refused("contended", /no answer/));
    expect(await held.land()).toBe(false);
    await clock.sleep(120_000);
    await create(files);
    expect((await files.list("")).entries).toHaveLength(1);
  });

  test("is not repeated on a file that was written again after it landed", async () => {
    const { files, unanswered } = replicasOn(STORES.s3);
    await files.write("a", "same");
    const deleting = unanswered(() => files.write("a", "same")).delete("a");
    await expect(deleting).rejects.toMatchObject(refused("outcome_unknown"));
    expect(await textAt(files, "a")).toBe("same");
  });
});

describe.each(Object.entries(STORES))("on %s, an append that lands and gets no answer", (_, can) => {
  test.each([null, "other"])("is not repeated after the file that it created has moved, leaving %s", async (left) => {
    const { files, unanswered } = replicasOn(can);
    const replica = unanswered(() => files.move("a", "b").then(() => left && files.write("a", left)));
    const append = replica.edit("a", [{ append: "line" }]);
    // Where an edit gives notice, the move leaves a claim that holds its trace.
    if (can.updateNeedsKey) await expect(append).rejects.toMatchObject(refused("outcome_unknown"));
    else await append;
    expect([await files.stat("a").then((file) => file && textAt(files, "a")), await textAt(files, "b")]).toEqual([
      left,
      "line",
    ]);
  });
});

test("an append is not repeated on a new file that has the content which it saw", async () => {
  const { files, unanswered } = replicasOn(STORES.s3);
  await files.write("a", "header");
  const replica = unanswered(() => files.move("a", "b").then(() => files.write("a", "header")));
  await expect(replica.edit("a", [{ append: "+" }])).rejects.toMatchObject(refused("outcome_unknown"));
  expect([await textAt(files, "a"), await textAt(files, "b")]).toEqual(["header", "header+"]);
});

test.each(Object.entries(STORES))("on %s, an edit lands once though the old content returns", async (_, can) => {
  const { bucket, files, through } = replicasOn(can);
  await files.write("a", "old");
  const held = heldUp(bucket, changes("files/a"));
  let puts = 0;
  // Were the edit sent again, its first PUT would land and be undone just before.
  const replica = through(
    once(
      held.bucket,
      (call) => changes("files/a")(call) && ++puts === 2,
      (send) => held.land().then(() => files.write("a", "old").then(send)),
    ),
  );
  await expect(replica.edit("a", [{ append: "+" }])).rejects.toMatchObject(refused("outcome_unknown"));
  await held.land();
  expect([puts, await textAt(files, "a")]).toEqual([1, "old+"]);
});

test("a move keeps an edit that only the losing repeat of its copy has read", async () => {
  const { bucket, files, through } = replicasOn(STORES.r2);
  await files.write("a", "old");
  const held = heldUp(bucket, changes("files/b"));
  let puts = 0;
  const racing = intercept(held.bucket, async (call, send) => {
    if (!changes("files/b")(call)) return send();
    await (++puts === 1 ? files.edit("a", [{ append: "+" }]) : held.land());
    return send();
  });
  await expect(through(racing).move("a", "b")).rejects.toMatchObject(refused("precondition_failed", /kept/));
  expect([await textAt(files, "a"), await textAt(files, "b")]).toEqual(["old+", "old"]);
});

test("the content that an unanswered edit saw is held back once its replica has changed the file", async () => {
  const { bucket, files, through } = replicasOn(STORES.r2);
  await files.write("a", "old");
  const held = heldUp(bucket, changes("files/a"));
  const replica = through(held.bucket);
  const append = () => replica.edit("a", [{ append: "+" }]);
  await expect(append()).rejects.toMatchObject(refused("outcome_unknown"));
  await append();
  await expect(files.write("a", "old")).rejects.toMatchObject(refused("contended", /no answer/));
  expect([await held.land(), await textAt(files, "a")]).toEqual([null, "old+"]);
});
