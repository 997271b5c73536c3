import { expect, it } from "vitest";
import { expectError, idsOf, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

const jsonl = (entries: readonly unknown[]) => entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

/** Long enough to be staged in parts. */
const long = jsonl(numbered(1300, { bytes: 10_000 }));

export function importBehaviour(site: Site) {
  it.each([
    ["a BOM", '\ufeff{"a":"é"}\n{"b":2}\n'],
    ["CRLF", '{"a":"é"}\r\n{"b":2}\r\n'],
    ["blank lines", '\n{"a":"é"}\n \t\n\n{"b":2}\n\n'],
    ["no final newline", '{"a":"é"}\n{"b":2}'],
  ])("reads a file with %s as the clean one", async (_, file) => {
    const { log } = newTenant(site);
    await log().import(file);
    expect(await new Response((await log().export()).body).text()).toBe('{"a":"é"}\n{"b":2}\n');
  });

  it.each([
    ["a last line that is cut off", '{"a":1}\n\n{"b":"unfini', /Line 3 of chat.jsonl is not valid JSON/],
    ["NaN", '{"a":1}\n{"b":NaN}\n', /Line 2 of chat.jsonl is not valid JSON.*NaN/],
    ["Latin-1", Buffer.from('{"a":1}\n{"b":"é"}\n', "latin1"), /Line 2 of chat.jsonl is not UTF-8/],
  ])("names the file, line and cause of %s, and imports nothing", async (_, file, message) => {
    const { log, keys } = newTenant(site);
    await expectError(log().import(file, { name: "chat.jsonl" }), "invalid_entry", message);
    expect(await keys()).toEqual([]);
  });

  it("commits a long import once, even if it is run twice, and streams it out again", async () => {
    const { log } = newTenant(site);
    await log().append([{ id: "before" }]);
    const commit = await log().import(new Blob([long]).stream(), { idempotencyKey: "import" });
    expect(commit).toMatchObject({ first: 1, count: 1301 });
    expect(await log().import(long, { idempotencyKey: "import" })).toEqual(commit);

    const exported = await log().export({ from: 1 });
    expect(exported).toMatchObject({ first: 1, length: 1300, count: 1301 });
    expect((await new Response(exported.body).text()) === long).toBe(true);
  });

  it("leaves the log as it was when a long import fails at its end", async () => {
    const { log, keys } = newTenant(site);
    const { version } = await log().append([{ id: "before" }]);
    await expectError(log().import(`${long}{"torn`), "invalid_entry", "Line 1301");
    expect(await log().read()).toMatchObject({ count: 1, version });
    expect((await keys()).filter((key) => key.includes("staged"))).toEqual([]);
  });

  it("commits a ticket once, and only in the log that gave it out", async () => {
    const { log } = newTenant(site);
    const ticket = await log().raw.stage(['{"id":"a"}']);
    await expectError(log("other").raw.commitStaged([ticket], []), "history_changed");
    await expectError(log().raw.commitStaged([ticket, ticket], []), "invalid_request");
    await expectError(log().raw.commitStaged(["../head.jsonl"], []), "invalid_request");
    await log().raw.commitStaged([ticket], ['{"id":"b"}']);
    await expectError(log().raw.commitStaged([ticket], []), "history_changed");
    await log().raw.discardStaged([ticket]);
    expect(idsOf((await log().read()).entries)).toEqual(["a", "b"]);
  });
}
