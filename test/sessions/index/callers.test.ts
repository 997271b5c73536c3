import { expect, it } from "vitest";
import { sessionStore } from "../../../src/agents/claude-agent-sdk/store.ts";
import { OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toBytes } from "../../../src/contract/bytes.ts";
import { desk } from "../../agents/desk.ts";
import { deployment, PREFIX } from "../../support/deployment.ts";
import { expectError } from "../../support/sessions.ts";

it("the session tools filter, find titles, and say when there is no such session", async () => {
  const store = (await deployment()).store();
  for (const [session, pinned] of [
    ["a", true],
    ["b", false],
  ])
    await desk(store, { session })
      .run.session()
      .update({ title: `Plan ${session}`, patch: { pinned } });
  const { ok, fails } = desk(store);
  for (const where of ['{"pinned":true}', { pinned: true }])
    expect(JSON.parse(await ok("session_list", { where }))).toMatchObject({ sessionId: "a" });
  expect(await fails("session_list", { where: "pinned" })).toContain("where must be JSON");
  expect(JSON.parse(await ok("session_search", { query: '"plan b"' }))).toEqual({ sessionId: "b", title: "Plan b" });
  expect(await ok("session_history", { sessionId: "c" })).toContain('there is no session "c"');
});

it("the Claude store lists a session whose record is damaged, and fails on one of a later format", async () => {
  const { user, memory } = await deployment();
  const store = () => sessionStore(user(), () => ({}));
  await store().append({ projectKey: "p", sessionId: "s" }, [{ type: "user", uuid: "1" }]);
  await memory.put(`${PREFIX}session.json`, toBytes("{"), OVERWRITE);
  expect(await store().listSessions("p")).toMatchObject([{ sessionId: "s" }]);
  await memory.put(`${PREFIX}session.json`, toBytes('{"format":99}'), OVERWRITE);
  await expectError(store().listSessions("p"), "unsupported_format", "session.json");
});
