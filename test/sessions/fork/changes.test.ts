import { describe, expect, it } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { type Call, intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { expectError, keysHolding, keysIn, numbered } from "../../support/sessions.ts";
import { MANY, reads, SOURCE, TARGET, withSource } from "./source.ts";

describe("a source that changes", () => {
  it.each([
    ["is listed", (call: Call) => call.keys[0] === `${SOURCE}files/`],
    ["is read", reads(`${SOURCE}files/m1002`)],
  ])("deleted and begun again as it %s gives an error, and no target", async (_, moment) => {
    const { meeting, memory, source, copy, listed } = await withSource(5);
    const user = meeting(moment, () => source.delete().then(() => source.files.write("new", "text new")));
    await expectError(user.fork("source", "copy"), "not_found", "deleted while");
    expect([await copy.info(), await listed(), await keysHolding(memory, "text", TARGET)]).toEqual([
      null,
      ["source"],
      [],
    ]);
    await copy.files.write("mine", "The id is free");
  });

  it("deleted between two steps takes the half copy with it", async () => {
    const { user, memory, source } = await withSource(MANY);
    const { cursor } = await user().fork("source", "copy", { stepwise: true });
    await source.delete();
    await expectError(user().fork("source", "copy", { cursor }), "not_found");
    expect(await keysIn(memory, `${TARGET}files/`)).toEqual([]);
  });

  it.each([
    [5, "a"],
    [5, "m1000"],
    [MANY, "a"],
    [1100, "m1000"],
  ])("loses none of %i files to a move to %s, which the copy has passed", async (count, to) => {
    const { meeting, source, expectWhole } = await withSource(count);
    await source.files.write("z", "moved");
    const moment = count === 5 ? reads(`${SOURCE}files/z`) : reads(`${SOURCE}files/m1100`);
    await meeting(moment, () => source.files.move("z", to, { overwrite: true })).fork("source", "copy");
    await expectWhole();
  });

  it("loses no file that moves over a copied one while a new one takes its path", async () => {
    const { meeting, source, expectWhole } = await withSource(40);
    await source.files.write("z", "moved");
    const move = () => source.files.move("z", "m1000", { overwrite: true }).then(() => source.files.write("z", "new"));
    await meeting(reads(`${SOURCE}files/z`), move).fork("source", "copy");
    await expectWhole();
  });

  it("nor when that happens between two pages of the comparing pass", async () => {
    const { meeting, source, expectWhole } = await withSource(1100);
    await source.files.write("z", "moved");
    const move = () => source.files.move("z", "m1000", { overwrite: true }).then(() => source.files.write("z", "new"));
    let [isComparing, pages] = [false, 0];
    const isSecondPage = ({ method, keys: [key] }: Call) => {
      isComparing ||= method === "list" && key === `${TARGET}files/`;
      return isComparing && method === "list" && key === `${SOURCE}files/` && ++pages === 1;
    };
    await meeting(isSecondPage, move).fork("source", "copy");
    await expectWhole();
  });

  it("nor when that happens in each of its first four passes", async () => {
    const { user, memory, source, settle, expectWhole } = await withSource(0);
    await source.files.write("z0", "moved");
    let passes = 0;
    const restless = intercept(memory, async (call, send) => {
      if (passes < 4 && reads(`${SOURCE}files/z${passes}`)(call)) {
        await source.files.move(`z${passes}`, `z${++passes}`);
        await source.files.write(`z${passes - 1}`, "new");
        await settle();
      }
      return send();
    });
    await user(restless).fork("source", "copy");
    await expectWhole();
  });

  it("loses no file that moves over one whose copy is long on its way", async () => {
    const { meeting, source, clock, expectWhole } = await withSource(MANY);
    await source.files.write("z", "text z");
    const move = () => source.files.move("z", "m1000", { overwrite: true }).then(() => clock.advance(40_000));
    await meeting((call) => call.writes && call.keys[0] === `${TARGET}files/m1000`, move).fork("source", "copy");
    await expectWhole();
  });

  it("is forked though a file changes before each read", async () => {
    const { user, memory, source, expectWhole } = await withSource(1);
    let writes = 0;
    const busy = intercept(memory, async (call, send) => {
      const isListed = call.method === "list" && call.keys[0] === `${SOURCE}files/`;
      if (isListed || reads(`${SOURCE}files/m1000`)(call)) await source.files.write("m1000", `write ${++writes}`);
      return send();
    });
    await user(busy).fork("source", "copy");
    await expectWhole();
  });

  it("keeps its redactions", async () => {
    const { user, memory, source, copy } = await withSource(0);
    const transcript = [{ id: "first" }, { id: "b", text: "secret" }, { id: "c" }];
    const { version } = await source.history().append(transcript.slice(1));
    await source.history().splice({ from: 1, remove: 1, ifVersion: version });
    for (const at of [undefined, 1]) {
      await user().fork("source", "copy", { at });
      await copy.history().merge(transcript);
      expect((await copy.history().read()).entries).toEqual([{ id: "first" }, { id: "c" }]);
      expect(await keysHolding(memory, "secret")).toEqual([]);
      await copy.delete();
    }
  });

  it("and is damaged gives that error, and no target", async () => {
    const { user, memory, source, copy } = await withSource(5);
    await source.history().append(numbered(100));
    const chunk = (await keysIn(memory, `${SOURCE}history/`)).find((key) => !key.includes("head"));
    await memory.put(chunk, toBytes("torn"), OVERWRITE);
    await expectError(user().fork("source", "copy"), "damaged");
    expect([await copy.info(), await keysIn(memory, `${TARGET}files/`)]).toEqual([null, []]);
  });
});
