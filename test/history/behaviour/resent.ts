import { expect, it } from "vitest";
import { expectError, newTenant } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const user = (content) => ({ role: "user", content });
const answer = (content) => ({ role: "assistant", content });
const textsIn = async (log) => (await log.read()).entries.map(({ content }) => content).join(" ");

export function resentBehaviour(site: Site) {
  it("stores resent turns without ids once, and keeps a turn that says the same again", async () => {
    const { log } = newTenant(site);
    const transcript = [];
    for (let turn = 0; turn < 4; turn++) {
      const resent = transcript.length;
      transcript.push(user("yes"), answer("ok"));
      expect(await log().merge(transcript, { resent })).toMatchObject({ first: resent, count: resent + 2 });
    }
  });

  it("recognises a transcript that was rebuilt, thinned or cut, and adds what the log lacks", async () => {
    const { log } = newTenant(site);
    const call = { role: "assistant", content: "call", tool_calls: [{ id: "c", function: { name: "f" } }] };
    await log().append([user("a"), call, { ...answer("b"), id: "m1", name: "bot" }]);
    await log().merge([user("a"), answer("b"), user("c"), answer("d")], { resent: 2 });
    await log().merge([answer("d"), user("a2"), answer("b2"), user("e")], { resent: 3 });
    expect(await textsIn(log())).toBe("a call b c d a2 b2 e");
    await log().merge([answer("b"), user("f")], { resent: 1 });
    expect(await textsIn(log())).toBe("a call b c d a2 b2 e b f");
  });

  it("stores a transcript that two callers resend at once only once", async () => {
    const { log } = newTenant(site);
    await Promise.all([1, 2].map(() => log().merge([user("a"), answer("b")], { resent: 2 })));
    expect(await textsIn(log())).toBe("a b");
  });

  it("lets no resent turn undo a redaction or a clearing", async () => {
    const { log } = newTenant(site);
    const turn = [user("secret"), answer("b")];
    const { version } = await log().append(turn);
    await log().splice({ ifVersion: version, from: 0, remove: 1, entries: [user("hidden")] });
    const merged = await log().merge([...turn, user("c")], { resent: 2 });
    expect(await textsIn(log())).toBe("hidden b c");
    const cleared = await log().splice({ ifVersion: merged.version, from: 0 });
    await expectError(log().merge(turn, { resent: 2 }), "precondition_failed");
    await log().merge(turn, { resent: 2, loadedVersion: cleared.version });
    expect(await textsIn(log())).toBe("secret b");
  });

  it.each([{ resent: 2 }, { resent: -1 }, { resent: 1, idField: "id" }])("refuses a merge with %o", (options) =>
    expectError(newTenant(site).log().merge([1], options), "invalid_request"),
  );
}
