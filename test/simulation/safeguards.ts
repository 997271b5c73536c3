/**
 * An edit names a comment `// safeguard: marker` in `src/`, and what the code under it becomes: the condition of an `if`,
 * the value of a `const`, `return` or property, or else all of it. `part` narrows that, by a path in the syntax tree.
 * In the replacement, `$&` is the code replaced, `<path>` a part of the marked code, and `<marker:path>` of another's.
 */
type Edit = [marker: string, replacement: string, part?: string];

const without = (name: string, ...edits: Edit[]) => ({ name, edits });

const OVERWRITE = '{ kind: "overwrite" }';

export const SAFEGUARDS = [
  without("A commit is a conditional PUT", ["conditional-head", OVERWRITE]),
  without("A store is probed before its first write", ["probe", "true"]),
  without("A commit to another slot checks the anchor", ["anchor-check", "true"]),
  without("A failed anchor read leaves the commit unsure", ["anchor-unread", "true"]),
  without("A stray slot is removed", ["stray-slot", ""]),
  without("An incarnation is new on every attempt", ["new-incarnation", '{ ...$&, incarnation: "0123456789abcdef" }']),
  without("Nothing is written before its anchor", ["anchor-first", "false"]),
  without("A read takes the highest commit in the ring", ["highest-commit", "(best, next) => next ?? best"]),
  without("A warm read checks the anchor", ["warm-read", "<right.left.argument> || $&", "left.right"]),
  without("A warm read checks the next slot", ["warm-read", "true", "right"]),
  without("No answer rests on an unchecked head", ["fresh-answer", "false", "left"]),
  without("A head lists its recent commit ids", ["receipt", '$& && <right>.list === "keyed"']),
  without("An unsure PUT is not taken for lost", ["doubt", "<left>"]),
  without("A forgotten attempt is outcome_unknown", ["out-of-reach", "false", "left.right.right"]),
  without("So is an attempt before a delete", ["out-of-reach", "false", "left.right.left"]),
  without("A conditional PUT is never resent", ["no-resend", '$& && !arguments[0].keys[0].includes("/history/")']),
  without("A head remembers idempotency keys", ["key-remembered", "arguments[0].nonce()"]),
  without("A key's body is compared", ["same-body", "false"]),
  without("A key is checked before the version", ["repeat-first", "$& && <plan:expression.arguments.0.arguments.1>"]),
  without("A retry states its age", ["out-of-reach", "false", "right"]),
  without("A deleted log leaves a tombstone", [
    "purge-log",
    '$& await <expression.argument.arguments.0>.bucket.delete(["head.jsonl"]);',
  ]),
  without("The tombstone is a conditional PUT", [
    "conditional-head",
    'arguments[2].commit === -1 ? { kind: "overwrite" } : $&',
  ]),
  without("The tombstone comes before the purge", [
    "tombstone-first",
    'await (async ({ bucket }) => bucket.delete((await bucket.list({ prefix: "" })).objects.map(({ key }) => key).filter((key) => key !== "head.jsonl")))(<argument.arguments.0>), $&',
  ]),
  without("A deleted log is purged", ["purge-log", ""]),
  without("A commit deletes the chunks it drops", [
    "spare-chunks",
    "[]",
    "^alternate.expression.arguments.0.argument.consequent",
  ]),
  without("An unsure commit keeps its chunks", ["spare-chunks", "false"]),
  without("An unused chunk waits for its commit number", ["chunk-waits", "true", "alternate"]),
  without("A reader that misses a chunk reads again", ["missed-chunk", "true"]),
  without("A splice raises the generation", ["generation", "false"]),
  without("A splice closes the ids it removes", ["close-ids", "false"]),
  without("A follower or a long read notices a splice", ["splice-noticed", "true"]),
  without("Erasure overwrites every other slot", ["every-slot", "$& - 1"]),
  without("Erasure never deletes a live slot", [
    "erase-chunks",
    "$& const [{ bucket }, head] = arguments; if (Math.max(head.commit, <every-slot:>) % head.slots !== 1) await bucket.delete([head.incarnation + '/head-1.jsonl']);",
  ]),
  without("Erasure deletes older chunks", ["erase-chunks", ""]),
  without("An unfinished erasure stays flagged", ["finish-erasure", "false"]),
  without(
    "A write is kept out during a delete",
    ["kept-out", "false"],
    ["still-kept-out", "return arguments[1].entered;", "^consequent"],
  ),
  without("A new log checks the record afterwards", ["recheck-record", "undefined", "alternate"]),
  without("An anchor covers only a log seen in its session", ["recheck-record", "undefined", "consequent"]),
  without("A write notices a delete that came and went", ["wipes", "false"]),
  without("A write renews an old record", ["activation-due", "false", "left.right"]),
  without("A write revives an expired session", ["expiry-lifted", "true", "test.right"]),
  without("The record is compared and swapped", ["conditional-record", OVERWRITE]),
  without("A write makes sure of its catalog key", ["catalog-key", ""]),
  without("The old catalog key goes after the new", [
    "new-key-first",
    "await arguments[0].catalog.delete(<argument.arguments.0.elements.0.arguments.2>.catalog.slice(1)), $&",
  ]),
  without("A delete takes the session off the list", ["unlist", "undefined"]),
  without("A session's delete leaves tombstones", ["keep-tombstones", "<callee.object>"]),
  without("A session's delete lists until nothing is left", ["list-until-empty", "true"]),
  without("A removal holds the lease", ["hold-lease", ""]),
  without("A lease keeps others from finishing", ["lease-excludes", "false"]),
  without("A removal that may land is not resent", [
    "delete-once",
    "{}",
    "^consequent.expression.argument.arguments.1",
  ]),
  without("Tombstones stay for an hour", ["tombstone-age", "true", "^consequent.argument.test"]),
  without("Nothing cached outlives a tombstone", ["cache-age", "true", "test.right"]),
  without("A write puts off the purge", ["put-off-purge", "true"]),
  without("The purge removes the record last", [
    "record-last",
    '["session.json", ...$&]',
    "expression.argument.arguments.2",
  ]),
  without("The sweep leases the record that it judged", [
    "lease-judged",
    "<judged-record:>",
    "right.right.left.argument.arguments.1",
  ]),
  without("The sweep removes orphans", ["sweep-orphans", "0", "properties.1.value"]),
  without("A conditional file write knows its own id", ["own-write", "false"]),
];
