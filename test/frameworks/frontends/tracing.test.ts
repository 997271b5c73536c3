import { SpanStatusCode } from "@opentelemetry/api";
import { describe, expect, it } from "vitest";
import { CALLER, recordSpans, traceparent } from "../../support/spans.ts";
import { TABS } from "./tabs.ts";
import { createWorld, eventually, FRAMEWORKS } from "./world.ts";

const outcomesIn = (spans) => spans.named("turn").map(({ attributes }) => attributes["haversack.outcome"]);

describe.each(FRAMEWORKS)("the span of a turn of %s", (framework) => {
  it("holds its bucket calls and its usage, and no content", async (test) => {
    const spans = recordSpans();
    const { a } = await createWorld(test, framework);
    await (await a.load()).send("save");
    const [turn] = spans.named("turn");
    expect(turn).toMatchObject({
      attributes: { "haversack.outcome": "finished", "gen_ai.usage.output_tokens": 2 },
      events: [{ name: "stored" }],
    });
    const written = spans.below(turn).filter(({ name }) => name === "bucket put");
    expect(written.map(({ attributes }) => attributes["haversack.object"])).toEqual(
      expect.arrayContaining(["history", "files"]),
    );
    expect(spans.text()).not.toMatch(/Oslo|plan\.md|Answer|"ann"|"t1"/);
  });

  it("says that the turn failed, or was refused", async (test) => {
    const spans = recordSpans();
    const verdicts = [true, false];
    const { a } = await createWorld(test, framework, { options: { beforeTurn: () => verdicts.shift() } });
    await (await a.load()).send("fail");
    await a.controls.drain();
    await (await a.load()).send("hello");
    expect(outcomesIn(spans)).toEqual(["failed", "refused"]);
    expect(spans.named("turn").map(({ status }) => status.code)).toEqual([SpanStatusCode.ERROR, SpanStatusCode.UNSET]);
  });

  it("ends at once for a request that joins a live run", async (test) => {
    const spans = recordSpans();
    const { a, b, script, lastPost } = await createWorld(test, framework);
    const sent = (await a.load()).send("slow");
    await eventually(() => expect(script.answers).toBe(1));
    const joined = await b.post(lastPost());
    await eventually(() => expect(outcomesIn(spans)).toEqual(["joined"]));
    script.open();
    await Promise.all([sent, joined.text()]);
    expect(outcomesIn(spans)).toEqual(["joined", "finished"]);
  });
});

it.for(["AI SDK", "AG-UI"])("a turn of %s continues the request's traceparent", async (framework, test) => {
  const spans = recordSpans();
  const { a } = await createWorld(test, framework);
  const tab = await TABS[framework]({
    url: a.url,
    headers: { "X-User": "ann", traceparent: traceparent() },
    thread: "t1",
  });
  await tab.loaded;
  await tab.send("hello");
  expect(spans.named("turn")).toMatchObject([{ parentSpanContext: CALLER }]);
});
