import { describe } from "vitest";
import { appendBehaviour } from "../history/behaviour/append.ts";
import { branchBehaviour } from "../history/behaviour/branches.ts";
import { followBehaviour } from "../history/behaviour/follow.ts";
import { importBehaviour } from "../history/behaviour/import.ts";
import { mergeBehaviour } from "../history/behaviour/merge.ts";
import { searchBehaviour } from "../history/behaviour/search.ts";
import { spliceBehaviour } from "../history/behaviour/splice.ts";
import { stateBehaviour } from "../history/behaviour/state.ts";
import { valueBehaviour } from "../history/behaviour/values.ts";
import { useSite, WAYS } from "../support/ways.ts";

describe.each(WAYS)("history through $name", (way) => {
  const site = useSite(way);
  describe("append and read", () => appendBehaviour(site));
  describe("splice", () => spliceBehaviour(site));
  describe("values", () => valueBehaviour(site));
  describe("branches", () => branchBehaviour(site));
  describe("merge", () => mergeBehaviour(site));
  describe("import and export", () => importBehaviour(site));
  describe("follow", () => followBehaviour(site));
  describe("search", () => searchBehaviour(site));
  describe("state", () => stateBehaviour(site));
});
