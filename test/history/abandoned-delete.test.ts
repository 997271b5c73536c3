import { expect, test } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { intercept } from "../../src/bucket/wrappers/intercept.ts";
import { deployment, PREFIX } from "../support/deployment.ts";
import { keysHolding } from "../support/sessions.ts";

test.each([1, 4])(
  "a warm append finishes an abandoned delete, and starts the session again (%i slots)",
  async (ring) => {
    const { session, memory, clock } = await deployment({ ring });
    const warm = session().history();
    await warm.append(["old"]);
    await warm.append(["older"]);
    const dying = intercept(memory, (call, send) =>
      call.keys[0] === PREFIX ? Promise.reject(new BucketFault("refused", "Down.")) : send(),
    );
    await expect(session("s", dying).delete()).rejects.toThrow();
    clock.advance(120_000);

    expect(await warm.append(["new"])).toMatchObject({ first: 0, count: 1 });
    expect((await session().history().read()).entries).toEqual(["new"]);
    expect(await keysHolding(memory, '"old')).toEqual([]);
  },
);

test("one that cannot finish the delete does not say that nothing was stored", async () => {
  const { session, memory, clock } = await deployment();
  let isDown = false;
  const failing = intercept(memory, (call, send) =>
    isDown && call.keys[0] === PREFIX ? Promise.reject(new BucketFault("refused", "Down.")) : send(),
  );
  const warm = session("s", failing).history();
  await warm.append(["old"]);
  isDown = true;
  await expect(session("s", failing).delete()).rejects.toThrow();
  clock.advance(120_000);
  await expect(warm.append(["new"])).rejects.toMatchObject({ code: "session_deleting" });
});
