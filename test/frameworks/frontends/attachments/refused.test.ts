import { describe, expect, it } from "vitest";
import { picture } from "../../../attachments/pictures.ts";
import { listen } from "../../../support/serve.ts";
import { FRAMEWORKS, said } from "../world.ts";
import { attach, given, notes, refusal, worldWithFiles } from "./pages.ts";

const film = () => ({ bytes: Buffer.alloc(3000), name: "film.mp4", type: "video/mp4" });

/** Sends three more messages, and says which were answered. */
async function goOn(world, tab) {
  const words = ["hello", "more", "still"];
  for (const word of words) await tab.send(word);
  const texts = said(await world.stored());
  return words.filter((word) => texts.some((text) => text.endsWith(` to ${word}.`)));
}

describe.each(FRAMEWORKS)("%s", (framework) => {
  const errors = { "a 400": refusal, "an error that says nothing": () => new Error("No.") };
  for (const [kind, error] of Object.entries(errors)) {
    it(`answers after a video that the model refuses with ${kind}, and keeps the picture beside it`, async (test) => {
      const refuse = ({ mediaType }) => mediaType === "video/mp4" && error();
      const world = await worldWithFiles(test, framework, { refuse });
      const [tab, bytes] = [await world.a.load(), picture()];
      await attach(tab, "watch", { bytes }, film());
      // An AI SDK agent is started again in the same turn.
      expect(said(await world.stored())).toHaveLength(framework === "AI SDK" ? 2 : 1);
      expect(await goOn(world, await world.b.load())).toEqual(["hello", "more", "still"]);
      expect(notes(world.lastPrompt())).toEqual([
        expect.stringMatching(/film.mp4 \(video\/mp4\).*refused.*workspace at/),
      ]);
      expect(given(world.lastPrompt())).toEqual([bytes.toString("base64")]);
      expect(world.script.prompts.filter((prompt) => JSON.stringify(prompt).includes('"video/mp4"'))).toHaveLength(1);
    });
  }

  it("answers after a URL that cannot be fetched", async (test) => {
    const { url, stop } = await listen(() => new Response(null, { status: 404 }));
    test.onTestFinished(stop);
    const world = await worldWithFiles(test, framework);
    const tab = await world.a.load();
    await attach(tab, "see", { url: `${url}/gone.png` });
    expect(await goOn(world, tab)).toEqual(["hello", "more", "still"]);
    expect(notes(world.lastPrompt())).toEqual([expect.stringContaining("could not be fetched")]);
  });

  it("answers after an attachment has gone from the bucket", async (test) => {
    const world = await worldWithFiles(test, framework);
    const tab = await world.a.load();
    await attach(tab, "see", { bytes: picture() });
    await world.bucket.delete(await world.contents());
    expect(await goOn(world, await world.b.load())).toHaveLength(3);
    expect(notes(world.lastPrompt())).toEqual([expect.stringContaining("no longer stored")]);
  });

  it("answers when a new model refuses what the old one took", async (test) => {
    let isBlind = false;
    const world = await worldWithFiles(test, framework, { refuse: () => isBlind && refusal() });
    const tab = await world.a.load();
    await attach(tab, "see", { bytes: picture() });
    isBlind = true;
    // Where a turn cannot be repeated, it takes two failures to tell this from an outage.
    expect(await goOn(world, tab)).toEqual(framework === "AI SDK" ? ["hello", "more", "still"] : ["more"]);
    for (const word of ["one", "two", "three"]) await tab.send(word);
    expect(
      said(await world.stored())
        .slice(-6)
        .join(),
    ).toMatch(/to one\..*to two\..*to three\./);
  });

  for (const [kind, error] of Object.entries({ "a 503": () => refusal(503), "no reason": () => new Error("Oops.") })) {
    it(`does not give up a picture for an outage with ${kind}`, async (test) => {
      let isDown = true;
      const world = await worldWithFiles(test, framework, { refuse: () => isDown && error() });
      const [tab, bytes] = [await world.a.load(), picture()];
      await attach(tab, "see", { bytes });
      await tab.regenerate();
      isDown = false;
      await tab.regenerate();
      await tab.send("more");
      expect(world.script.prompts.map((prompt) => given(prompt).length)).toEqual([1, 1, 1, 1]);
      expect(world.script.answers).toBe(2);
    });
  }
});

it("gives the model a tool's other output beside the note for its old picture", async (test) => {
  const options = { attachments: { earlier: 0 } };
  const world = await worldWithFiles(test, "AI SDK", { screenshot: picture(), options });
  const tab = await world.a.load();
  await tab.send("work");
  await tab.send("again");
  expect(world.lastPrompt().find(({ role }) => role === "tool").content[0].output.value).toEqual([
    { type: "text", text: "Home" },
    { type: "text", text: expect.stringMatching(/^\[Attachment left out.*\]$/) },
  ]);
});

it("answers after a tool's picture that the model refuses, and runs the tool once", async (test) => {
  const world = await worldWithFiles(test, "AI SDK", { screenshot: picture(), refuse: () => refusal() });
  const tab = await world.a.load();
  await tab.send("work");
  expect(await goOn(world, tab)).toHaveLength(3);
  expect(world.script.prompts.map((prompt) => given(prompt).length)).toEqual([0, 1, 0, 0, 0]);
});
