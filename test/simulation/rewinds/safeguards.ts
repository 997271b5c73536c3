import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("No tool runs until the files have followed", ["files-before-tools", "undefined"]),
  without("The next request finishes a move that was cut off", ["moves-finished", "false"]),
  without("A dead run's changes are noted", ["dead-run-noted", "false"]),
  without("The old answer comes back with its files", ["old-files-back", "[]"]),
];
