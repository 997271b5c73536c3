import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("A mark stands for only a minute of writes", ["mark-ages", "<left>"]),
  without("A write makes sure of the mark that it goes by", ["mark-ensured", "true"]),
  without("A shared workspace's write is answered once it is marked", ["marked-after", ""]),
  without("A delete is marked", ["delete-marked", ""]),
  without("An erasure marks shared workspaces", ["erasure-marked", ""]),
  without("A mark comes back until its writes have landed", ["mark-settles", "[]"]),
  without("A visit dates an expiry", ["expiry-dated", "idleAt"]),
  without("A visit dates uploads and notices", ["objects-dated", ""]),
  without("A visit dates a log's branches", ["part-dated", ""]),
  without("A visit makes sure of the deadline that the ledger names", ["deadline-ensured", "<left> && <right.left>"]),
  without("A writer's deadline gives way to the visit's", ["provisional-removed", "[]"]),
  without("A deadline that has moved is removed", ["displaced-removed", "[]"]),
  without("The ledger's pages are swapped", ["ledger-conditional", '({ kind: "overwrite" })']),
  without("A measurement gives way only to a later one", ["later-measure", "false"]),
  without("So does a sum", ["later-sum", "false", "test"]),
];
