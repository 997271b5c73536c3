import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("A tracked write keeps what it replaces", ["keep-first", ""]),
  without("The changes of a path are ordered whatever the clocks say", ["notes-in-order", "isKept"]),
  without("A change is dated after the one that made its file", ["notes-follow-file", "nextTime(scope)"]),
  without("A write that may have landed stays noted", ["unsure-stays-noted", ""]),
  without("A write that lost takes its note back", ["lost-is-withdrawn", "false"]),
  without("Two labels share no PUT", ["labels-apart", "a.fence.key === b.fence.key"]),
  without("An undo passes over what is as before", ["undo-repeats", "false"]),
  without("An undo leaves what has changed since", ["undo-leaves-changed", "undefined"]),
  without("An undo replaces only what it has seen", ["undo-conditional", "({})"]),
  without("A delete takes its file's versions", ["delete-takes-versions", ""]),
  without("A delete takes the versions of a file that has gone", ["gone-takes-versions", "false"]),
  without("An expired label is refused", ["expired-is-said", "true"]),
  without("The sweep marks a label that expires", ["marked-before-expiry", ""]),
  without("The sweep takes contents that have no note", ["sweep-unnoted", "false"]),
];
