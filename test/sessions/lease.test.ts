import { expect, it } from "vitest";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { createStore } from "../../src/store.ts";
import { seeded } from "../simulation/rig/random.ts";
import { SECOND, Time } from "../simulation/rig/time.ts";

it("a DELETE that is slower than the lease keeps writers out until it has ended", async () => {
  const [time, { fraction, nonce }] = [new Time(), seeded(1)];
  const clock = { now: () => time.now, sleep: (ms, signal?) => time.wait(ms, signal), random: fraction, nonce };
  const memory = memoryBucket({ clock });
  const slow = intercept(memory, (call, send) =>
    call.method === "delete" ? time.wait(90 * SECOND).then(send) : send(),
  );
  const session = (bucket = memory) => createStore({ bucket, clock }).user({ tenant: "t", user: "u" }).session("s");

  async function scenario() {
    await session().files.write("a.txt", "old");
    const deleting = session(slow).delete();
    await time.wait(60 * SECOND);
    await expect(session().files.write("a.txt", "new")).rejects.toMatchObject({ code: "session_deleting" });
    await deleting;
    await session().files.write("a.txt", "new");
    expect(await (await session().files.read("a.txt"))?.text()).toBe("new");
  }
  await time.run(scenario());
});
