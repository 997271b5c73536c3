import { describe } from "vitest";
import { directoryBehaviour } from "../files/behaviour/directories.ts";
import { editBehaviour } from "../files/behaviour/edits.ts";
import { fileBehaviour } from "../files/behaviour/files.ts";
import { linkBehaviour } from "../files/behaviour/links.ts";
import { modelBehaviour } from "../files/behaviour/model.ts";
import { searchBehaviour } from "../files/behaviour/search.ts";
import { transferBehaviour } from "../files/behaviour/transfers.ts";
import { uploadBehaviour } from "../files/behaviour/uploads.ts";
import { MiB } from "../files/workspaces.ts";
import { useSite, WAYS } from "../support/ways.ts";

// One site for each way serves all the topics, since starting a Worker takes longer than most of them do.
describe.each(WAYS)("a workspace through $name", (way) => {
  const site = useSite(way, { limits: { textBytes: MiB, batchBytes: MiB, fileBytes: 20 * MiB } });
  describe("files", () => fileBehaviour(site));
  describe("directories", () => directoryBehaviour(site));
  describe("edits and lines", () => editBehaviour(site));
  describe("search", () => searchBehaviour(site));
  describe("batches, copies, moves and archives", () => transferBehaviour(site));
  describe("large files", () => uploadBehaviour(site));
  describe("links", () => linkBehaviour(site));
  describe("against a real folder", () => modelBehaviour(site));
});
