import { expect, it } from "vitest";
import { expectError, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function followBehaviour(site: Site) {
  it("sees another replica's appends, and goes on from a cursor with no gap or repeat", async () => {
    const { log } = newTenant(site);
    const events = log().follow({ after: "0" })[Symbol.asyncIterator]();
    const waiting = events.next();
    await log().append(["a", "b"]);
    const { value } = await waiting;
    expect(value).toMatchObject({ type: "entry", entry: "a", position: 0 });
    await events.return?.();

    await log().append(["c"]);
    const rest = [];
    for await (const event of log().follow({ after: value.cursor })) if (rest.push(event) === 2) break;
    expect(rest).toMatchObject([
      { entry: "b", position: 1 },
      { entry: "c", position: 2 },
    ]);
  });

  it("tells a follower of a splice and of a delete, and follows on", async () => {
    const { log } = newTenant(site);
    const { version } = await log().append(["a", "b"]);
    const events = log().follow({ after: version })[Symbol.asyncIterator]();
    const spliced = await log().splice({ ifVersion: version, from: 1, entries: ["B"] });
    expect((await events.next()).value).toEqual({ type: "reset", count: 2, cursor: spliced.version });
    await log().append(["c"]);
    expect((await events.next()).value).toMatchObject({ entry: "c", position: 2 });
    await log().delete();
    expect((await events.next()).value).toEqual({ type: "reset", count: 0, cursor: "0" });
    await events.return?.();
  });

  it("ends when its signal aborts, and refuses a cursor that it did not give out", async () => {
    const { log } = newTenant(site);
    const quiet = log()
      .follow({ signal: AbortSignal.timeout(50) })
      [Symbol.asyncIterator]();
    expect((await quiet.next()).done).toBe(true);
    await expectError(log().follow({ after: "nonsense" })[Symbol.asyncIterator]().next(), "invalid_cursor");
  });
}
