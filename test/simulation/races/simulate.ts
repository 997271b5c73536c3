import assert from "node:assert";
import { BucketFault } from "../../../src/bucket/bucket.ts";
import { type Call, type Interceptor, intercept } from "../../../src/bucket/wrappers/intercept.ts";
import { createStore, sweep } from "../../../src/index.ts";
import { bucketWith } from "../../support/abilities.ts";
import { seeded } from "../rig/random.ts";
import { HOUR, SECOND, Time } from "../rig/time.ts";

// Races that need so exact an order that chance seldom finds them. A seed picks one, with a ring and a store.

function siteOf(seed: number) {
  const random = seeded(seed);
  const time = new Time();
  const clock = { now: () => time.now, sleep: time.wait.bind(time), random: random.fraction, nonce: random.nonce };
  const settings = { ring: random.pick([1, 2, 4]), updateNeedsKey: random.chance(0.5) };
  const bucket = bucketWith(settings, { clock });
  /** A new replica, whose calls go through `around`. */
  const userOf = (around: Interceptor = (_, send) => send()) =>
    createStore({ bucket: intercept(bucket, around), clock, ring: settings.ring }).user({ tenant: "t", user: "u" });
  const replica = (around?: Interceptor) => userOf(around).session("s");
  return { time, clock, bucket, settings, replica, userOf };
}

type Site = ReturnType<typeof siteOf>;

const isHeadPut = ({ method, keys }: Call) => method === "put" && /head(-\d+)?\.jsonl$/.test(keys[0]);

const succeeds = (work: Promise<unknown>) =>
  work.then(
    () => true,
    () => false,
  );

/** Does something else just before the first call of a kind is sent. */
function before(isMeant: (call: Call) => boolean, meanwhile: () => Promise<unknown>): Interceptor {
  let isDone = false;
  return async (call, send) => {
    if (!isDone && isMeant(call)) {
      isDone = true;
      await meanwhile();
    }
    return send();
  };
}

/** The first PUT of a head gets no answer, and nor does any call after it. `land` lets that PUT arrive after all. */
function cutOff() {
  let late: () => Promise<unknown>;
  const around: Interceptor = (call, send) => {
    if (late) return Promise.reject(new BucketFault("refused", "Cut off."));
    if (!isHeadPut(call)) return send();
    late = send;
    return Promise.reject(new BucketFault("unsure", "No answer."));
  };
  return { around, land: () => late() };
}

const RACES: Record<string, (site: Site) => Promise<void>> = {
  async "a delete passes a log's first commit"({ replica }) {
    await replica().update({});
    const writer = replica(before(isHeadPut, () => replica().delete()));
    const acknowledged = await succeeds(writer.history().append(["text"]));
    assert(!acknowledged || (await replica().info()), "An append was acknowledged into a deleted session.");
  },

  async "a warm writer finds a log that was created behind a delete"({ replica }) {
    const [warm, first] = [replica(), cutOff()];
    await warm.update({});
    await succeeds(replica(first.around).history().append(["late"]));
    await replica().delete();
    await first.land();
    await warm.history().read();
    const acknowledged = await succeeds(warm.history().append(["text"]));
    assert(!acknowledged || (await replica().info()), "An append was acknowledged into a deleted session.");
  },

  async "a warm writer meets a delete that was abandoned"({ replica, time }) {
    const [warm, deleter] = [replica().history(), cutOff()];
    await warm.append(["old"]);
    await succeeds(replica(deleter.around).delete());
    await time.wait(100 * SECOND);
    assert(await succeeds(warm.append(["text"])), "An append failed on a sound bucket.");
    assert.deepEqual((await replica().history().read()).entries, ["text"]);
  },

  async "a write meets the purge of its session's tombstones"({ replica, time, clock, bucket }) {
    await replica().history().append(["old"]);
    await replica().delete();
    await time.wait(2 * HOUR);
    let acknowledged: boolean;
    const slow = intercept(bucket, async (call, send) => {
      const result = await send();
      if (call.method === "delete" && call.keys.some((key) => key.includes("/history/"))) {
        acknowledged ??= await succeeds(replica().files.write("new", "text"));
      }
      return result;
    });
    await sweep({ bucket: slow, clock });
    assert(acknowledged !== undefined, "The sweep purged nothing.");
    assert(!acknowledged || (await replica().files.stat("new")), "The purge took an acknowledged file.");
  },

  async "a repeat follows a delete whose tombstone was slow"({ replica, time }) {
    await replica().history().append(["old"]);
    const retry = { idempotencyKey: "k" };
    async function firstAttempt() {
      await time.wait(100 * SECOND);
      await replica().history().append(["text"], retry);
    }
    await succeeds(replica(before(isHeadPut, firstAttempt)).history().delete());
    const { count } = await replica().history().read();
    await succeeds(
      replica()
        .history()
        .append(["text"], { ...retry, retryAge: 5 * SECOND }),
    );
    assert.equal((await replica().history().read()).count, count, "A repeat was stored again.");
  },

  async "a file moves on in each of a fork's first passes"({ replica, userOf }) {
    const { files } = replica();
    await files.write("0", "moved");
    let moves = 0;
    const restless: Interceptor = async ({ method, keys: [key] }, send) => {
      if (moves < 4 && method !== "list" && key.endsWith(`/s/files/${moves}`)) {
        await files.move(`${moves}`, `${++moves}`);
        await files.write(`${moves - 1}`, "new");
      }
      return send();
    };
    await userOf(restless).fork("s", "fork");
    assert.equal(await (await userOf().session("fork").files.read("4"))?.text(), "moved", "The fork lacks the file.");
  },

  async "an import is discarded while its commit may still land"({ replica }) {
    const { raw } = replica().history();
    await raw.append(['"old"']);
    const [tickets, commit] = [[await raw.stage(['"text"'])], cutOff()];
    await succeeds(replica(commit.around).history().raw.commitStaged(tickets, []));
    await raw.discardStaged(tickets);
    await commit.land();
    assert(await succeeds(replica().history().read()), "The log names a chunk that was discarded.");
  },
};

export async function simulate(seed: number, print?: (line: string) => void) {
  const site = siteOf(seed);
  const name = Object.keys(RACES)[seed % Object.keys(RACES).length];
  print?.(`${name}: ${JSON.stringify(site.settings)}`);
  await site.time.run(RACES[name](site));
  return { [name]: 1 };
}
