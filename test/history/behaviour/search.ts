import { expect, it } from "vitest";
import { pages } from "../../../src/wire/steps.ts";
import { expectError, newTenant, numbered } from "../../support/sessions.ts";
import type { Site } from "../../support/ways.ts";

export function searchBehaviour(site: Site) {
  it("finds decoded text in any string value, newest first, whatever its case or normal form", async () => {
    const { log } = newTenant(site);
    await log().raw.append([
      '{"a":[{"b":"Caf\\u00e9"}]}',
      '{"café":1}',
      '"CAFE\u0301 (\\"a.b\\")"',
      '"c\\u0061t\\nnap"',
    ]);
    const positions = async (text: string) => (await log().search({ text })).matches.map(({ position }) => position);
    expect(await positions("café")).toEqual([2, 0]);
    expect(await positions('("a.b")')).toEqual([2]);
    expect(await positions("cat")).toEqual([3]);
    expect(await positions("t\nn")).toEqual([3]);
    expect(await positions("u00e9")).toEqual([]);
    await expectError(log().search({ text: "" }), "invalid_pattern");
  });

  it("cuts a preview before an emoji, never inside one", async () => {
    const { log } = newTenant(site);
    await log().append([`${"😀".repeat(300)}needle!${"😀".repeat(300)}`, `needle!${"😀".repeat(300)}`]);
    const previews = (await log().search({ text: "needle" })).matches.map(({ preview }) => preview);
    expect(previews).toEqual([`needle!${"😀".repeat(96)}`, `${"😀".repeat(48)}needle!${"😀".repeat(48)}`]);
  });

  it("pages through every match once, in one log and across sessions", async () => {
    const { user, session } = newTenant(site);
    const entries = numbered(300).map((entry, index) => (index % 43 === 0 ? { ...entry, note: "a needle" } : entry));
    const positions = [258, 215, 172, 129, 86, 43, 0];
    for (const id of ["old", "none", "new"])
      await session(id)
        .history()
        .append(id === "none" ? ["hay"] : entries);
    await user("other").session("theirs").history().append(entries);

    const inOne = [];
    for await (const page of pages((cursor) => session("old").history().search({ text: "needle", limit: 3, cursor }))) {
      inOne.push(...page.matches.map(({ position }) => position));
    }
    expect(inOne).toEqual(positions);

    const inAll = [];
    for await (const page of pages((cursor) => user().search({ text: "needle", limit: 4, cursor }))) {
      expect(page.matches.length).toBeLessThanOrEqual(4);
      inAll.push(...page.matches.map((match) => `${match.session} ${match.position}`));
    }
    expect(inAll).toEqual(["new", "old"].flatMap((id) => positions.map((position) => `${id} ${position}`)));
  });
}
