import type { Bucket } from "../../src/bucket/bucket.ts";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import type { Session } from "../../src/contract/store.ts";
import { backUp } from "../../src/operations/backup/backup.ts";
import { restore } from "../../src/operations/backup/restore.ts";
import { verify } from "../../src/operations/backup/verify.ts";
import { createStore } from "../../src/store.ts";
import { numbered } from "../support/sessions.ts";
import { testClock } from "../support/test-clock.ts";

/** A live bucket with R2's ring, a place for its backup and an empty bucket. Each `user` is a new replica. */
export function site() {
  const clock = testClock();
  const [live, backup, other] = [1, 2, 3].map(() => memoryBucket({ clock }));
  const pending: Promise<unknown>[] = [];
  const runtime = { clock, ring: 4, waitUntil: (work: Promise<unknown>) => void pending.push(work) };
  const store = (bucket = live) => createStore({ bucket, ...runtime });
  async function settle() {
    while (pending.length) await pending.pop();
  }
  return {
    ...{ clock, live, backup, other, store, settle },
    user: (bucket = live, user = "u", tenant = "t") => store(bucket).user({ tenant, user }),
    backUp: (options = {}) => settle().then(() => backUp({ bucket: live, backup, ...runtime, ...options })),
    restore: (options = {}) => restore({ bucket: live, backup, ...runtime, ...options }),
    verify: (bucket = live, options = {}) => verify({ bucket, ...runtime, ...options }),
  };
}

/** One of everything that a session can hold. */
export async function fill(session: Session) {
  await session.update({ title: "Trip", metadata: { pinned: true } });
  const { reference } = await session.attachments.add("scan", { name: "scan.txt" });
  const log = session.history();
  await log.append(numbered(40));
  await log.append([{ id: "a", reference }]);
  const { version } = await log.append([{ id: "first answer" }]);
  await log.splice({ ifVersion: version, from: 41, entries: [{ id: "second answer" }], keep: true });
  await log.commit({ values: { step: { value: 2 } } });
  await session.history("Side/1").raw.append(['{"n": 1.0}']);
  await session.state("Plan").put({ days: 3 });
  await session.files.write("report.md", "old", { contentType: "text/x-own" });
  await session.files.track("turn").write("report.md", "new", { contentType: "text/x-own" });
  await session.files.write("run.sh", "ls");
  await session.files.setExecutable("run.sh", true);
  await session.files.createDirectory("empty");
  await session.notes.write("é.md", "note");
  return reference;
}

/** What a reader finds in a session that `fill` has filled. */
export async function seenIn(session: Session, reference: string) {
  const { version: _, ...info } = (await session.info()) ?? {};
  const log = session.history();
  const report = await session.files.read("report.md");
  return {
    info,
    entries: (await log.raw.read()).entries,
    branches: await Promise.all((await log.branches()).map(({ id }) => log.readBranch(id))),
    step: (await log.snapshot({ values: ["step"] })).values.step?.value,
    side: (await session.history("Side/1").raw.read()).entries,
    plan: (await session.state("Plan").get())?.value,
    report: [await report?.text(), report?.contentType],
    executable: (await session.files.stat("run.sh"))?.executable,
    hasEmpty: (await session.files.list("empty")) !== null,
    note: await (await session.notes.read("é.md"))?.text(),
    attachment: await (await session.attachments.read(reference))?.text(),
  };
}

/** The bucket as a process sees it that is killed after so many writes. */
export function killedAfter(bucket: Bucket, writes: number): Bucket {
  let left = writes;
  return intercept(bucket, async (call, send) => {
    if (left < 0 || (call.writes && left-- === 0)) throw new BucketFault("refused", "killed");
    return send();
  });
}
