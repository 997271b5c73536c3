import { describe, expect, it } from "vitest";
import { createThread, PROVIDERS, WORDS } from "./thread.ts";

const ANSWER = WORDS.join("");

describe.each(Object.entries(PROVIDERS))("%s", (own, provider) => {
  const length = provider.events(0, WORDS, true).length + provider.events(1, WORDS, false).length;

  async function cutThread(at, by) {
    const thread = createThread(provider, { at, by });
    const first = thread.send("Weather?");
    await thread.api.reached;
    if (by === "a stop") await thread.stop();
    await first;
    // After an error the SDK may try another step of its own, which is no replay.
    thread.api.refusals.length = 0;
    return thread;
  }

  /** Runs `check` on a thread for each point at which the first turn's two responses can be cut. */
  const atEveryPoint = (by, check) =>
    Promise.all(Array.from({ length }, async (_, at) => check(await cutThread(at, by), `cut after ${at} events`)));

  it("is given a finished reply's reasoning and calls again", async () => {
    const thread = createThread(provider);
    expect(await thread.send("Weather?")).toBe(ANSWER + ANSWER);
    expect(await thread.send("And now?")).toBe(ANSWER);
    expect(thread.api.refusals).toEqual([]);
    for (const kept of [/rs_0|signed_0/, /rs_1|signed_1|Think/, /celsius/]) expect(thread.lastRequest()).toMatch(kept);
  });

  describe.each(["a stop", "an error event", "a lost connection"])("after %s at any point", (by) => {
    it("refuses nothing of the next two turns", () =>
      atEveryPoint(by, async (thread, where) => {
        const answers = [await thread.send("Hello"), await thread.send("Again")];
        expect([answers, thread.api.refusals], where).toEqual([[ANSWER, ANSWER], []]);
      }));

    it("refuses nothing when asked to go on", () =>
      atEveryPoint(by, async (thread, where) => {
        expect(await thread.submit((await thread.load()).at(-1)), where).toContain(ANSWER);
        expect([await thread.send("Hello"), thread.api.refusals], where).toEqual([ANSWER, []]);
      }));
  });

  it.each(["OpenAI", "Anthropic", "Google"].filter((name) => !own.startsWith(name)))(
    "leaves a thread that %s takes over after a stop at any point",
    (name) =>
      atEveryPoint("a stop", async (thread, where) => {
        thread.switchTo(PROVIDERS[name]);
        expect(await thread.send("Hello"), where).toBe(ANSWER);
      }),
  );

  it("answers after a stream that just ends, at any point", () =>
    atEveryPoint("an early end", async (thread, where) => expect(await thread.send("Hello"), where).toBe(ANSWER)));

  it("is given the words that the user saw before a stop", async () => {
    const at = provider.events(0, WORDS, true).findIndex((event) => JSON.stringify(event).includes("Cold")) + 1;
    const thread = await cutThread(at, "a stop");
    await thread.send("Hello");
    expect(thread.lastRequest()).toContain("Cold");
    expect((await thread.load())[1].parts).toContainEqual(
      expect.objectContaining({ type: "reasoning", text: "Think." }),
    );
  });
});
