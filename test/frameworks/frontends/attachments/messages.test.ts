import { describe, expect, it } from "vitest";
import { createStore } from "../../../../src/store.ts";
import { localStore, remoteStore } from "../../../agents/stores.ts";
import { dataUrl, picture } from "../../../attachments/pictures.ts";
import { keysIn } from "../../../support/sessions.ts";
import { eventually, FRAMEWORKS, said, THREAD } from "../world.ts";
import { addressesIn, attach, given, notes, worldWithFiles } from "./pages.ts";

const MB = 1_000_000;
const base64 = (bytes) => bytes.toString("base64");
const sizeOf = (value) => JSON.stringify(value).length;

describe.each(FRAMEWORKS)("%s", (framework) => {
  for (const [way, storeOn] of Object.entries({ "in process": localStore, "over HTTP": remoteStore })) {
    it(`gives the log a reference, the page a link and the model the bytes, ${way}`, async (test) => {
      const world = await worldWithFiles(test, framework, { storeOn });
      const bytes = picture(MB);
      await attach(await world.a.load(), "see", { bytes });
      expect(given(world.lastPrompt())).toEqual([base64(bytes)]);
      expect(sizeOf(await world.stored())).toBeLessThan(1000);

      const tab = await world.b.load();
      const [link] = addressesIn(tab.messages()[0]);
      expect(link).toMatch(/^http/);
      expect(await world.download(link)).toBe(base64(bytes));
      await tab.send("again");
      expect(given(world.lastPrompt())).toEqual([base64(bytes)]);
      expect(JSON.stringify(await world.stored())).not.toContain("http");
      expect([await world.contents(), world.errors]).toMatchObject([{ length: 1 }, []]);
    });
  }

  it("gives the page the bytes if the store signs no links, and takes them back as the same", async (test) => {
    const world = await worldWithFiles(test, framework, { storeOn: (bucket) => createStore({ bucket }) });
    const bytes = picture();
    await attach(await world.a.load(), "see", { bytes });
    const tab = await world.b.load();
    expect(await world.download(addressesIn(tab.messages()[0])[0])).toBe(base64(bytes));
    await tab.regenerate();
    await tab.send("again");
    expect(said(await world.stored()).slice(1)).toEqual(["Answer 2 to see.", "again", "Answer 3 to again."]);
    expect(await world.contents()).toHaveLength(1);
  });

  it("loads 20 screenshots of 1 MB in under 100 KB, and gives the model the newest", async (test) => {
    const world = await worldWithFiles(test, framework);
    const shots = Array.from({ length: 20 }, () => picture(MB));
    for (const bytes of shots) await attach(await world.a.load(), "see", { bytes });
    const tab = await world.b.load();
    expect(tab.messages().flatMap((message) => (message.role === "user" ? addressesIn(message) : []))).toHaveLength(20);
    expect(sizeOf(tab.messages())).toBeLessThan(100_000);
    await tab.send("hello");
    expect(given(world.lastPrompt()).map((data) => shots.map(base64).indexOf(data))).toEqual([18, 19]);
    expect(notes(world.lastPrompt())).toHaveLength(18);
  });

  it("accepts a PDF of 6.5 MB, and gives it to the model again for the next question", async (test) => {
    const world = await worldWithFiles(test, framework);
    const [tab, bytes] = [await world.a.load(), picture(6.5 * MB)];
    await attach(tab, "read", { bytes, name: "report.pdf", type: "application/pdf" });
    await tab.send("and?");
    expect(world.script.prompts.map((prompt) => given(prompt)[0] === base64(bytes))).toEqual([true, true]);
    expect(tab.error()).toBeUndefined();
  });

  it("lets the host choose how many earlier ones the model gets", async (test) => {
    const world = await worldWithFiles(test, framework, { options: { attachments: { earlier: 1, modelBytes: 9000 } } });
    const [tab, shots] = [await world.a.load(), [picture(), picture(), picture()]];
    for (const bytes of shots) await attach(tab, "see", { bytes });
    expect(given(world.lastPrompt())).toEqual(shots.slice(1).map(base64));
    await attach(tab, "see", { bytes: picture(9001), name: "huge.png" });
    expect(notes(world.lastPrompt()).at(-1)).toMatch(/huge.png.*too large/);
  });

  it("refuses one over the limit by name, stores nothing, and answers the next message", async (test) => {
    const world = await worldWithFiles(test, framework);
    const tab = await world.a.load();
    await attach(tab, "see", { bytes: picture() }, { bytes: picture(21 * MB), name: "film.png" });
    expect(tab.error()).toMatch(/film\.png.* 21000000 bytes.*attachments\.add/);
    expect(await keysIn(world.bucket)).toEqual([]);
    await tab.send("hello");
    expect(said(await world.stored()).at(-1)).toBe("Answer 1 to hello.");
  });

  it("stores nothing of a turn that the host refuses", async (test) => {
    const world = await worldWithFiles(test, framework, { options: { beforeTurn: () => false } });
    await attach(await world.a.load(), "see", { bytes: picture() });
    expect(await keysIn(world.bucket)).toEqual([]);
  });

  it("puts a copy into the workspace, which replaces no file and does not change the message", async (test) => {
    const world = await worldWithFiles(test, framework);
    const tab = await world.a.load();
    const table = (text) => ({ bytes: Buffer.from(text), name: "../Q1 sales.csv", type: "text/csv" });
    await attach(tab, "first", table("oslo,1\n"));
    await attach(tab, "second", table("oslo,2\n"));
    const paths = (await world.session.files.search({ pattern: "oslo" })).results.map(({ path }) => path);
    expect(paths).toEqual(Array(2).fill(expect.stringMatching(/^attachments\/\w{8}\/Q1 sales.csv$/)));
    for (const path of paths) expect(JSON.stringify(world.lastPrompt())).toContain(path);
    for (const path of paths) await world.session.files.write(path, "changed");
    await tab.send("third");
    expect(given(world.lastPrompt()).map(atob)).toEqual(["oslo,1\n", "oslo,2\n"]);
  });

  it("takes a direct upload's reference and a workspace path, but nothing of another session", async (test) => {
    const world = await worldWithFiles(test, framework);
    const user = remoteStore(world.bucket).user({ tenant: "acme", user: "ann" });
    const [uploaded, filed] = [picture(), picture()];
    const { reference } = await user
      .session("t1")
      .attachments.add(new File([uploaded], "a.png", { type: "image/png" }));
    const foreign = await user.session("other").attachments.add(picture(), { name: "theirs.png" });
    const [{ url: foreignLink }] = await user.session("other").attachments.links([foreign.reference]);
    await world.session.files.write("out/b.png", filed);
    const urls = [reference, "workspace:out/b.png", foreign.reference, foreignLink, "workspace:none.png"];
    const tab = await world.a.load();
    await attach(tab, "see", ...urls.map((url) => ({ url })));
    await world.session.files.write("out/b.png", "changed");
    await tab.send("again");
    expect(world.script.prompts.map(given)).toEqual(Array(2).fill([uploaded, filed].map(base64)));
    expect(notes(world.lastPrompt())).toEqual(
      Array(3).fill(expect.stringMatching(/(theirs|none).png.*no longer stored/)),
    );
    const shown = addressesIn((await world.b.load()).messages()[0]);
    expect(await Promise.all(shown.map(world.download))).toEqual([base64(uploaded), base64(filed), 404, 404, 404]);
  });

  it("stores a request once that comes twice, at once or later", async (test) => {
    const world = await worldWithFiles(test, framework);
    const sent = attach(await world.a.load(), "slow", { bytes: picture() });
    await eventually(() => expect(world.script.answers).toBe(1));
    const joined = await world.b.post(world.lastPost());
    world.script.open();
    await sent;
    for (const response of [joined, await world.b.post(world.lastPost())])
      expect(await response.text()).toContain("slow.");
    expect([world.script.answers, (await world.contents()).length]).toEqual([1, 1]);
  });

  it("moves a picture out of a tool's result", async (test) => {
    const screenshot = picture(MB);
    const world = await worldWithFiles(test, framework, { screenshot });
    const tab = await world.a.load();
    await tab.send("work");
    expect(sizeOf(await world.stored())).toBeLessThan(2000);
    for (const page of [tab, await world.b.load()]) {
      const [link] = JSON.stringify(page.messages()).match(/http:[^"\\]+/);
      expect(await world.download(link)).toBe(base64(screenshot));
    }
    await tab.send("again");
    expect(JSON.stringify(world.lastPrompt())).toContain(`"${base64(screenshot)}`);
    expect(await world.contents()).toHaveLength(1);
  });

  it("keeps what a branch names, and erases it with the branch, the copy too", async (test) => {
    const world = await worldWithFiles(test, framework);
    const tab = await world.a.load();
    await attach(tab, "see", { bytes: picture() });
    await tab.edit(0, "no picture");
    const [old] = await world.a.controls.branches(THREAD, tab.messages()[0].id);
    expect(await world.contents()).toHaveLength(1);
    await world.a.controls.eraseBranch(THREAD, old);
    expect((await keysIn(world.bucket)).filter((key) => key.endsWith("shot.png"))).toEqual([]);
  });

  it("goes on with a thread that holds inline data, and leaves that as it is", async (test) => {
    const world = await worldWithFiles(test, framework);
    const bytes = picture();
    const old =
      framework === "AI SDK"
        ? {
            parts: [
              { type: "text", text: "see" },
              { type: "file", mediaType: "image/png", url: dataUrl(bytes) },
            ],
          }
        : {
            content: [
              { type: "text", text: "see" },
              { type: "image", source: { type: "data", value: base64(bytes), mimeType: "image/png" } },
            ],
          };
    await world.session.history().append([{ id: "u1", role: "user", ...old }]);
    const tab = await world.a.load();
    await tab.regenerate();
    await tab.send("again");
    expect(world.script.prompts.map(given)).toEqual([[base64(bytes)], [base64(bytes)]]);
    expect((await world.stored())[0]).toEqual({ id: "u1", role: "user", ...old });
    expect(await world.contents()).toEqual([]);
  });

  it("leaves the bytes in the log if the host says so", async (test) => {
    const world = await worldWithFiles(test, framework, { options: { attachments: false } });
    const bytes = picture();
    await attach(await world.a.load(), "see", { bytes });
    expect(JSON.stringify(await world.stored())).toContain(base64(bytes));
  });
});
