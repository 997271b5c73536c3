import { describe } from "vitest";
import { deletionBehaviour } from "../sessions/behaviour/deletion.ts";
import { forkBehaviour } from "../sessions/behaviour/fork.ts";
import { isolationBehaviour } from "../sessions/behaviour/isolation.ts";
import { listBehaviour } from "../sessions/behaviour/list.ts";
import { sidebarBehaviour } from "../sessions/behaviour/sidebar.ts";
import { tenantBehaviour } from "../sessions/behaviour/tenant.ts";
import { useSite, WAYS } from "../support/ways.ts";

describe.each(WAYS)("sessions through $name", (way) => {
  const site = useSite(way);
  describe("isolation", () => isolationBehaviour(site));
  describe("the record and the list", () => listBehaviour(site));
  describe("a sidebar", () => sidebarBehaviour(site));
  describe("deletion", () => deletionBehaviour(site));
  describe("fork and archive", () => forkBehaviour(site));
  describe("a tenant's administration", () => tenantBehaviour(site));
});
