import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { pages } from "../../../src/wire/steps.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { MINUTE, SECOND } from "../rig/time.ts";
import { sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { entryOf } from "./entries.ts";

/** The calls that a caller can make on a session as a whole, and on the bucket. */
export function sessionCalls(world: World, replica: Replica, session: string) {
  const { random, scenario, time } = world;
  const handle = replica.user.session(session);
  return {
    writeFile() {
      const path = random.pick(["x", "y"]);
      const operation = begin(world, { kind: "writeFile", session, target: `${sessionPrefix(session)}files/${path}` });
      const condition = random.pick([{}, {}, { ifAbsent: true }]);
      operation.request = { ...condition, content: entryOf(path, operation.id) };
      return send(world, operation, replica, () => handle.files.write(path, operation.request.content, condition));
    },

    update() {
      const operation = begin(world, { kind: "update", session });
      const life = scenario.brokenClocks ? undefined : random.pick([undefined, undefined, 2 * SECOND, 5 * MINUTE]);
      operation.request = { title: String(operation.id), expiresAt: life && new Date(time.now + life).toISOString() };
      return send(world, operation, replica, () => handle.update(operation.request));
    },

    list(limit = random.pick([1, 50])) {
      return send(world, begin(world, { kind: "list" }), replica, async () => {
        const all = await Array.fromAsync(pages((cursor) => replica.user.sessions({ limit, cursor })));
        return { pages: all.length, sessions: all.flatMap((page) => page.sessions) };
      });
    },

    /** One step, as over HTTP: a cursor in the answer leaves the rest to a repeat or the sweep. */
    deleteSession: () =>
      send(world, begin(world, { kind: "deleteSession", session }), replica, () => handle.delete({ stepwise: true })),

    sweep: (step: object = { maxCalls: random.pick([5, 700, 700]) }) =>
      send(world, begin(world, { kind: "sweep" }), replica, () =>
        sweep({ ...replica.options, idleSeconds: scenario.idleSeconds, ...step }),
      ),
  };
}
