import { expect, test } from "vitest";
import type { Site } from "../../support/ways.ts";
import { freshSession, refused, textAt } from "../workspaces.ts";

const ROUNDS = 6;

/** Starts `second` a little later each round, so that it meets each step of the first call. */
const staggered = <A, B>(round: number, first: () => Promise<A>, second: () => Promise<B>) =>
  Promise.allSettled([first(), new Promise((go) => setTimeout(go, round * round * 2)).then(second)]);

export function raceBehaviour(site: Site) {
  test("a delete on a version takes that version only", async () => {
    const { files } = freshSession(site);
    const old = await files.write("a", "1");
    const { version } = await files.write("a", "2");
    await expect(files.delete("a", { ifVersion: old.version })).rejects.toMatchObject({
      ...refused("precondition_failed"),
      fields: { version },
    });
    expect([await textAt(files, "a"), await files.delete("a", { ifVersion: version })]).toEqual(["2", true]);
    await expect(files.delete("a", { ifVersion: version })).rejects.toMatchObject(refused("precondition_failed"));
  });

  test("an edit that meets a move is in one of the two files, or is refused", async () => {
    const { files, again } = freshSession(site);
    for (let round = 0; round < ROUNDS; round++) {
      const [a, b] = [`a${round}`, `b${round}`];
      await files.write(a, "old");
      const edit = () => again().edit(a, [{ oldText: "old", newText: "new" }]);
      const [, edited] = await staggered(round, () => files.move(a, b), edit);
      const texts = [await textAt(files, a), await textAt(files, b)];
      if (edited.status === "fulfilled") expect(texts).toContain("new");
      else expect([edited.reason.code, texts]).toEqual(["not_found", [undefined, "old"]]);
    }
  });

  test("opposite moves leave a copy", async () => {
    const { files, again } = freshSession(site);
    for (let round = 0; round < ROUNDS; round++) {
      const [a, b] = [`a${round}`, `b${round}`];
      await files.writeMany([a, b].map((path) => ({ path, content: "same" })));
      const overwrite = { overwrite: true };
      await staggered(
        round,
        () => files.move(a, b, overwrite),
        () => again().move(b, a, overwrite),
      );
      expect([await textAt(files, a), await textAt(files, b)]).toContain("same");
    }
  });

  test("an edit that meets a delete does not bring the file back", async () => {
    const { files, again } = freshSession(site);
    for (let round = 0; round < ROUNDS; round++) {
      const path = `a${round}`;
      await files.write(path, "old");
      const edit = () => again().edit(path, [{ oldText: "old", newText: "new" }]);
      const [deleted] = await staggered(round / 2, () => files.delete(path), edit);
      expect([deleted, await files.stat(path)]).toEqual([{ status: "fulfilled", value: true }, null]);
    }
  });
}
