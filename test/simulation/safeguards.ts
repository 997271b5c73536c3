/** One safeguard, the edits to `src/` that remove it, and the first seed that then fails. */
export interface Safeguard {
  name: string;
  edits: [file: string, find: string | RegExp, replacement: string][];
}

const without = (name: string, ...edits: Safeguard["edits"]): Safeguard => ({ name, edits });

const OVERWRITE = '{ kind: "overwrite" }';

export const SAFEGUARDS = [
  without("A commit is a conditional PUT", ["log/commit/put-head.ts", "replacing(ring.etags[slot])", OVERWRITE]),
  without("A store is probed before its first write", ["bucket/open.ts", "if (verdict.safe) return;", "return;"]),
  without("A commit to another slot checks the anchor", [
    "log/commit/put-head.ts",
    "slot === 0 || stillAnchored(folder, ring)",
    "true",
  ]),
  without("A failed anchor read leaves the commit unsure", [
    "log/commit/put-head.ts",
    'return new BucketFault("unsure", messageOf(cause), cause);',
    "return true;",
  ]),
  without("A stray slot is removed", ["log/commit/put-head.ts", "await bucket.delete([key]);", ""]),
  without("An incarnation is new on every attempt", [
    "log/commit/committer.ts",
    "incarnation: clock.nonce()",
    'incarnation: "0123456789abcdef"',
  ]),
  without("Nothing is written before its anchor", [
    "log/commit/committer.ts",
    "base.commit === 0 && needsChunks(log, draft)",
    "false",
  ]),
  without("A read takes the highest commit in the ring", [
    "log/ring.ts",
    "head && head.commit > best.commit ? head : best",
    "head ?? best",
  ]),
  without("A warm read checks the anchor", [
    "log/ring.ts",
    "known && anchor.etag === known.etags[0] &&",
    "known && (ahead || anchor.etag === known.etags[0]) &&",
  ]),
  without("A warm read checks the next slot", ["log/ring.ts", "(!ahead || ahead.etag === known.etags[next])", "true"]),
  without("No answer rests on an unchecked head", [
    "log/commit/committer.ts",
    "let checked = !warm",
    "let checked = true",
  ]),
  without("A head lists its recent commit ids", [
    "log/commit/draft.ts",
    "if (changed && identity)",
    'if (changed && identity?.list === "keyed")',
  ]),
  without("An unsure PUT is not taken for lost", [
    "log/commit/committer.ts",
    'result.outcome === "won" || result.outcome === "unsure"',
    'result.outcome === "won"',
  ]),
  without("A forgotten attempt is outcome_unknown", [
    "log/commit/draft.ts",
    "receipts.dropped > doubt.receiptsBefore",
    "false",
  ]),
  without("So is an attempt before a delete", ["log/commit/draft.ts", "doubt.life !== head.life", "false"]),
  without("A conditional PUT is never resent", [
    "bucket/wrappers/retry.ts",
    'if (mode && mode.kind !== "overwrite") return false;',
    'if (!arguments[0].keys[0].includes("/history/")) { $& }',
  ]),
  without("A head remembers idempotency keys", ["log/commit/change.ts", "id: digest([key])", "id: clock.nonce()"]),
  without("A key's body is compared", ["log/commit/draft.ts", "receipt[1] !== identity.body", "false"]),
  without("A key is checked before the version", [
    "log/commit/draft.ts",
    "if (receipt) {",
    "if (receipt) { await job.change.plan(draft.head);",
  ]),
  without("A retry states its age", ["log/commit/draft.ts", "identity.began !== undefined", "false"]),
  without("A deleted log leaves a tombstone", [
    "history/log.ts",
    "await collect(log);",
    'await collect(log); await log.bucket.delete(["head.jsonl"]);',
  ]),
  without("The tombstone is a conditional PUT", [
    "log/commit/put-head.ts",
    "replacing(ring.etags[slot])",
    `head.commit < 0 ? ${OVERWRITE} : $&`,
  ]),
  without("The tombstone comes before the purge", [
    "history/log.ts",
    "const { existed } = await bury(log);",
    'await log.bucket.delete((await log.bucket.list({ prefix: "" })).objects.map(({ key }) => key).filter((key) => key !== "head.jsonl")); $&',
  ]),
  without("A deleted log is purged", ["history/log.ts", "await collect(log);", ""]),
  without("A commit deletes the chunks it drops", [
    "log/commit/spare-chunks.ts",
    'result.outcome === "won" ? dropped : added',
    'result.outcome === "won" ? [] : added',
  ]),
  without("An unsure commit keeps its chunks", [
    "log/commit/spare-chunks.ts",
    "this.#inDoubt.push(...added, ...dropped)",
    "this.#unused.push(...added)",
  ]),
  without("An unused chunk waits for its commit number", [
    "log/cleanup/orphans.ts",
    "chunk.commit <= head.commit",
    "true",
  ]),
  without("A reader that misses a chunk reads again", [
    "log/ring.ts",
    "if (!namesIt(head)) throw error;",
    "throw error;",
  ]),
  without("A splice raises the generation", ["log/commit/draft.ts", "head.generation++;", ";"]),
  without("A splice closes the ids it removes", ["log/commit/draft.ts", "if (plan.close?.count)", "if (false)"]),
  without("A follower or a long read notices a splice", [
    "log/format/version.ts",
    "later.generation === earlier.generation",
    "true",
  ]),
  without("Erasure overwrites every other slot", [
    "log/cleanup/erase.ts",
    "erasing.commit + slots - 1",
    "erasing.commit + slots - 2",
  ]),
  without("Erasure never deletes a live slot", [
    "log/cleanup/erase.ts",
    "await collect(log);",
    "$& if ((await readRing(log)).head.commit % slots !== 1) await log.bucket.delete([incarnation + '/head-1.jsonl']);",
  ]),
  without("Erasure deletes older chunks", ["log/cleanup/erase.ts", "await collect(log);", ""]),
  without("An unfinished erasure stays flagged", [
    "operations/sweep/chores.ts",
    "if (!dryRun) await finishErasure(",
    "if (false) await finishErasure(",
  ]),
  without(
    "A write is kept out during a delete",
    ["sessions/record/fence.ts", 'if (seen.record?.status === "deleting") throw sessionDeleting();', ""],
    [
      "sessions/record/activate.ts",
      'if (record?.status === "deleting") throw sessionDeleting();',
      'if (record?.status === "deleting") return seen;',
    ],
  ),
  without("A new log checks the record afterwards", [
    "log/commit/fencing.ts",
    "await pass.recheck();",
    "await pass.confirm();",
  ]),
  without("An anchor covers only a log seen in its session", [
    "log/commit/fencing.ts",
    "pass.recheck(won)",
    "pass.confirm(won)",
  ]),
  without("A write notices a delete that came and went", [
    "sessions/record/activate.ts",
    "(record?.wipes ?? 0) !== (entered.record?.wipes ?? 0)",
    "false",
  ]),
  without("A write touches an old record", [
    "sessions/record/activate.ts",
    "now - record.updatedAt > TOUCH_MS",
    "false",
  ]),
  without("A write revives an expired session", [
    "sessions/record/activate.ts",
    "active && !hasExpired(active, now) ?",
    "active ?",
  ]),
  without("The record is compared and swapped", ["sessions/record/record.ts", "replacing(seen.etag)", OVERWRITE]),
  without("A write makes sure of its catalog key", [
    "sessions/record/activate.ts",
    /await ensureCatalogKey\(.*\);/,
    "",
  ]),
  without("The old catalog key goes after the new", [
    "sessions/record/activate.ts",
    "const [result] = await Promise.all(",
    "await session.catalog.delete(earlier); $&",
  ]),
  without("A delete takes the session off the list", ["sessions/deletion/deletion.ts", "catalog.length ?", "false ?"]),
  without("A session's delete leaves tombstones", [
    "sessions/deletion/deletion.ts",
    ".filter((key) => !isAnchor(key))",
    "",
  ]),
  without("A session's delete lists until nothing is left", [
    "sessions/deletion/deletion.ts",
    "if (!found) return true;",
    "return true;",
  ]),
  without("A removal holds the lease", ["sessions/deletion/lease.ts", "renewal = renewal.then(renew);", ""]),
  without("A lease keeps others from finishing", ["sessions/deletion/lease.ts", "record.leaseUntil > now", "false"]),
  without("A removal that may land is not resent", ["sessions/deletion/removal.ts", "{ once: true }", "{}"]),
  without("Tombstones stay for an hour", [
    "operations/sweep/chores.ts",
    "now - record.deletedAt >= TOMBSTONE_MS",
    "true",
  ]),
  without("Nothing cached outlives a tombstone", [
    "bucket/cache.ts",
    "Math.abs(clock.now() - entry.since) < TRUST_MS",
    "true",
  ]),
  without("A write puts off the purge", [
    "sessions/deletion/lease.ts",
    "clock.now() - record.deletedAt < TOMBSTONE_MS / 2",
    "true",
  ]),
  without("The purge removes the record last", [
    "sessions/deletion/deletion.ts",
    "last ? [RECORD] : keys",
    "[RECORD, ...keys]",
  ]),
  without("The sweep leases the record that it judged", [
    "operations/sweep/chores.ts",
    "finishDeleting(session, seen,",
    "finishDeleting(session, await readRecord(session),",
  ]),
  without("The sweep removes orphans", ["operations/sweep/chores.ts", "await collect(folder, { dryRun })", "0"]),
  without("A conditional file write knows its own id", [
    "files/writes/conditional.ts",
    "if (version) return version;",
    "",
  ]),
];
