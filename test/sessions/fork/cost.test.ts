import { describe, expect, it } from "vitest";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { STORES } from "../../support/abilities.ts";
import { keysIn, numbered } from "../../support/sessions.ts";
import { MiB, R2_RING, SOURCE, TARGET, withSource } from "./source.ts";

describe("its cost", () => {
  it.each([200, 1024])("100 entries of %i bytes and 10 files take 10 round trips on R2", async (bytes) => {
    const { metered, measure, source, copy, expectWhole } = await withSource(10, { ring: R2_RING });
    for (const entry of numbered(99, { bytes })) await source.history().append([entry]);
    const user = metered();
    await user.session("other").update({ title: "This instance has used the bucket" });
    expect((await measure(() => user.fork("source", "copy"))).roundTrips).toBeLessThanOrEqual(10);
    expect((await copy.history().read()).entries).toEqual((await source.history().read()).entries);
    await expectWhole();
  });

  it("a store that can copies files itself, with their types", async () => {
    const { metered, measure, source, copy, expectWhole } = await withSource(10, { can: STORES.s3 });
    await source.files.write("large", "x".repeat(2 * MiB));
    const { bytesUp, bytesDown } = await measure(() => metered().fork("source", "copy"));
    expect(bytesUp + bytesDown).toBeLessThan(10_000);
    expect(await copy.files.stat("m1000")).toMatchObject({ contentType: "text/x-a" });
    await expectWhole();
  });

  it("a log of 60 MB goes in steps that fit, and appears whole", { timeout: 120_000 }, async () => {
    const { metered, measure, source, copy } = await withSource(0);
    for (let from = 0; from < 600; from += 100) await source.history().append(numbered(100, { from, bytes: 100_000 }));
    let cursor: string | undefined;
    do {
      expect((await copy.history().read({ last: 0 })).count).toBe(0);
      const step = await measure(() => metered().fork("source", "copy", { stepwise: true, cursor }));
      expect(step.bytesDown).toBeLessThan(24 * MiB);
      cursor = step.result.cursor;
    } while (cursor);
    const [original, copied] = await Promise.all([source.history().raw.read(), copy.history().raw.read()]);
    expect([copied.count, copied.entries.join() === original.entries.join()]).toEqual([601, true]);
  });

  it("many logs, documents, notes and files share one budget of calls", { timeout: 120_000 }, async () => {
    const { metered, measure, memory, source, copy, expectWhole } = await withSource(1100, { ring: 6 });
    for (let index = 0; index < 150; index++) {
      await source.history(`log ${index}`).append([index]);
      await source.state(`state ${index}`).put(index);
      await memory.put(`${SOURCE}notes/files/${index}`, toBytes("note"), OVERWRITE);
    }
    let cursor: string | undefined;
    do {
      const step = await measure(() => metered().fork("source", "copy", { stepwise: true, cursor }));
      expect(step.requests).toBeLessThan(1000);
      cursor = step.result.cursor;
    } while (cursor);
    await expectWhole();
    expect(await keysIn(memory, `${TARGET}notes/`)).toHaveLength(150);
    for (let index = 0; index < 150; index++) {
      expect((await copy.history(`log ${index}`).read()).entries).toEqual([index]);
      expect((await copy.state(`state ${index}`).get())?.value).toBe(index);
    }
  });
});
