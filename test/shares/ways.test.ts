import { describe, expect, test } from "vitest";
import { openShare } from "../../src/client/index.ts";
import { useSite, WAYS } from "../support/ways.ts";
import { THREAD } from "./site.ts";

describe.each(WAYS)("$name", (way) => {
  const site = useSite(way);
  const open = (id: string) => site.replica().user({ tenant: "acme", user: "ann" }).session(id);

  test("shares a thread up to a message, lists the share and revokes it", async () => {
    await open("trip").history().append(THREAD);
    await open("trip").files.write("out/plan.md", "the plan");
    const plain = await open("trip").share({ upTo: "a1" });
    const full = await open("trip").share({ files: true, expiresIn: 60 });
    expect(plain).toEqual({
      id: expect.any(String),
      url: expect.stringMatching(/\/v1\/shares\/[\w-]+$/),
      ...{ log: "main", count: 2, files: false, createdAt: expect.any(String) },
    });
    expect(await open("trip").shares()).toEqual({ shares: [plain, full] });

    const terms = { count: 2, files: false, createdAt: plain.createdAt };
    expect(await (await fetch(plain.url)).json()).toEqual({ ...terms, entries: THREAD.slice(0, 2), withheld: 0 });
    await expect(openShare(plain.url).files.read("out/plan.md")).rejects.toMatchObject({ code: "forbidden" });
    const { files, read } = openShare(full.url);
    expect((await read()).entries).toEqual(THREAD);
    expect(await (await files.read("out/plan.md"))?.text()).toBe("the plan");
    expect((await files.list("", { recursive: true }))?.entries.map(({ name }) => name)).toContain("out/plan.md");

    expect([await open("trip").unshare(plain.id), await open("trip").unshare(plain.id)]).toEqual([true, false]);
    await expect(openShare(plain.url).read()).rejects.toMatchObject({ message: "This share was revoked." });
    expect(await open("trip").shares()).toEqual({ shares: [full] });
  });

  test("names what is wrong with a request to share", async () => {
    const refusal = (id: string, options) =>
      open(id)
        .share(options)
        .catch((error) => `${error.code}: ${error.message}`);
    await open("bad").history().append(THREAD);
    expect(await refusal("nobody", {})).toBe('not_found: There is no session "nobody".');
    expect(await open("nobody").info()).toBeNull();
    expect(await refusal("bad", { upTo: "a9" })).toBe('not_found: The log "main" has no message with the id "a9".');
    expect(await refusal("bad", { upTo: "" })).toMatch(/^not_found/);
    expect(await refusal("bad", { upTo: 5 })).toBe("invalid_request: upTo is 5, and the log has 4 entries.");
    expect(await refusal("bad", { log: "other" })).toBe('invalid_request: The log "other" has no entries to share.');
    for (const options of [
      { upTo: 0 },
      { upTo: null },
      { files: "false" },
      { expiresIn: 0 },
      { expiresIn: Date.now() },
    ])
      expect(await refusal("bad", options)).toMatch(RegExp(`^invalid_request: .*${Object.keys(options)}`));
    await expect(open("bad").unshare("x/../y")).rejects.toMatchObject({ code: "invalid_id" });
    expect(await open("bad").shares()).toEqual({ shares: [] });
  });
});
