import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without(
    "A new log checks the record afterwards",
    ["recheck-record", "undefined", "alternate"],
    ["slow-write", "true", "test"],
  ),
  without("An anchor covers only a log seen in its session", ["recheck-record", "undefined", "consequent"]),
  without("The purge removes the record last", [
    "record-last",
    '["session.json", ...$&]',
    "expression.argument.arguments.2",
  ]),
  without("A new life forgets up to when the tombstone landed", ["tombstone-landed", "true"]),
  without("A commit that landed behind a delete is made anew", ["landed-behind", "false"]),
  without("A pass that met a move is not the last", ["fork-moved", "false"]),
  without("A move leaves a mark", ["move-marked", "false"]),
  without("A copy heeds such marks", ["move-marks", "false"]),
  without("A discard outruns a commit that may still land", ["discard-fences", "false"]),
];
