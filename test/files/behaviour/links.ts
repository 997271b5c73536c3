import { expect, test } from "vitest";
import { withFreshLinks } from "../../../src/client/message-links.ts";
import type { Site } from "../../support/ways.ts";
import { freshSession, inPieces, MiB, patterned, sameBytes, textAt, writeAll } from "../workspaces.ts";

async function get(url: string | URL, init?: RequestInit) {
  const response = await fetch(url, init);
  return { status: response.status, headers: Object.fromEntries(response.headers), text: await response.text() };
}

export function linkBehaviour(site: Site) {
  test("a pinned link serves its version only, and a plain one the latest", async () => {
    const { files } = freshSession(site);
    const { version } = await files.write("a.txt", "one");
    const [plain, pinned] = [await files.link("a.txt"), await files.link("a.txt", { version, download: true })];
    expect(await get(pinned.url)).toMatchObject({
      text: "one",
      headers: { "content-disposition": "attachment; filename=a.txt" },
    });
    await files.write("a.txt", "two");
    expect([await get(plain.url), await get(pinned.url)]).toMatchObject([{ text: "two" }, { status: 412 }]);
  });

  test("what could run script is an attachment, and everything is sandboxed", async () => {
    const { files } = freshSession(site);
    const kinds = { "a.svg": "attachment", "a.html": "attachment", "a.xml": "attachment", "a.png": "inline" };
    for (const [path, kind] of Object.entries(kinds)) {
      await files.write(path, "<script>alert(1)</script>");
      expect((await get((await files.link(path)).url)).headers).toMatchObject({
        "content-disposition": `${kind}; filename=${path}`,
        "content-security-policy": expect.stringMatching(/^sandbox;/),
        "x-content-type-options": "nosniff",
        "cache-control": expect.stringMatching(/^private/),
      });
    }
  });

  test("a directory link resolves relative paths below it, and no further", async () => {
    const { files } = freshSession(site);
    await writeAll(files, { "out/report.md": "![](img/a.png)", "out/img/a.png": "image", secret: "x" });
    const report = new URL("report.md", (await files.link("out", { kind: "directory" })).url);
    expect(await get(new URL("img/a.png", report))).toMatchObject({ text: "image" });
    for (const path of ["../secret", "..%2Fsecret"])
      expect((await get(new URL(path, report))).status).toBeGreaterThanOrEqual(400);
  });

  test("an upload link is bounded in size, and create-only unless asked", async () => {
    const { files } = freshSession(site);
    const { url } = await files.link("in/a", { kind: "upload", maxBytes: 5 });
    const put = async (url: string, body: BodyInit) => (await get(url, { method: "PUT", body, duplex: "half" })).status;
    expect([await put(url, "123456"), await put(url, inPieces(patterned(6), 2))]).toEqual([413, 413]);
    expect([await put(url, "12345"), await put(url, "again"), await textAt(files, "in/a")]).toEqual([
      200,
      412,
      "12345",
    ]);
    const large = patterned(2 * MiB);
    expect(await put((await files.link("in/a", { kind: "upload", overwrite: true })).url, large)).toBe(200);
    expect(sameBytes(await (await files.read("in/a"))?.bytes(), large)).toBe(true);
  });

  test("the image in a stored message loads by a link made when it is shown", async () => {
    const { files, again } = freshSession(site);
    await files.write("charts/q1 (new).png", "image");
    const shown = await withFreshLinks(again(), "See ![](charts/q1%20(new).png).");
    expect(await get(/^See !\[\]\(([^()\s]+)\)\.$/.exec(shown)?.[1] ?? "")).toMatchObject({ text: "image" });
  });
}
