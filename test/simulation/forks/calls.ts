import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { cursorsOf } from "../../../src/wire/cursor.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { SECOND } from "../rig/time.ts";
import { USER } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { MOVES } from "./scenario.ts";
import { unzip } from "./unzip.ts";

const source = ({ user }: Replica) => user.session("source");
const target = ({ user }: Replica) => user.session("target");

/** Everything that is written is a mark, such as `source-7`: the session that it is written to, and its operation. */
export function callsOf(world: World) {
  const { random, time } = world;
  const anyPath = () => random.pick(MOVES.flat());

  function call(kind: string, work: (replica: Replica, id: number, request) => Promise<unknown>, path?: string) {
    const operation = Object.assign(begin(world, { kind, target: path }), { request: {} });
    return send(world, operation, world.replica(), (replica) => work(replica, operation.id, operation.request));
  }

  /** Step by step as the client does, on any replica. A step may be sent twice; a failure is repeated, or left. */
  async function fork() {
    const operation = begin(world, { kind: "fork" });
    const step = (cursor?: string) =>
      send(world, operation, world.replica(), ({ user }) => user.fork("source", "target", { stepwise: true, cursor }));
    let cursor: string | undefined;
    for (let failures = 0, steps = 0; failures < 3 && steps < 12; steps++) {
      const [attempt] = await Promise.all([
        step(cursor),
        cursor && random.chance(0.15) && time.wait(random.between(0, 200)).then(() => step(cursor)),
      ]);
      if (attempt.outcome === "ok") {
        cursor = attempt.value.cursor;
        if (!cursor || random.chance(0.04)) return;
      } else {
        failures++;
        if (attempt.outcome === "already_exists" || random.chance(0.2)) return;
        if (!attempt.repeatable || random.chance(0.4)) cursor = undefined;
      }
      await time.wait(random.between(0, random.pick([0, 100, 100, 15 * SECOND])));
    }
  }

  return {
    fork,
    forge() {
      const cursors = cursorsOf([USER, "fork", "source", "target", undefined, "main", true], { id: "", waits: 0 });
      return call("forge", ({ user }) => user.fork("source", "target", { ...cursors.at({ id: "0" }), stepwise: true }));
    },
    write: (path = anyPath()) => call("write", (at, id) => source(at).files.write(path, `source-${id}`), path),
    deleteFile: (path = anyPath()) => call("deleteFile", (at) => source(at).files.delete(path), path),
    move: ([from, to] = random.pick(MOVES)) =>
      call("move", (at) => source(at).files.move(from, to, { overwrite: true })),
    /** As a log file is rotated. */
    rotate: ([from, to] = random.pick(MOVES)) =>
      call("rotate", async (at, id) => {
        await source(at).files.move(from, to, { overwrite: true });
        await source(at).files.write(from, `source-${id}`);
      }),
    readTarget: () => call("readTarget", async (at) => (await target(at).files.read(anyPath()))?.text()),
    listTarget: () => call("listTarget", async (at) => (await target(at).files.list(""))?.entries.length),
    append: () =>
      call("append", (at, id) =>
        source(at)
          .history()
          .append([{ id: `source-${id}`, text: `text-${id}` }]),
      ),
    redact: () =>
      call("redact", async (at, _, request) => {
        const { entries, version } = await source(at).history().read();
        if (entries.length === 0) return;
        request.entry = entries[0];
        await source(at).history().splice({ from: 0, remove: 1, ifVersion: version });
      }),
    deleteSource: () =>
      call("deleteSource", async (at, id) => {
        await source(at).delete();
        if (random.chance(0.6)) await source(at).files.write("new", `source-${id}`);
      }),
    zip: () => call("zip", async (at) => unzip(await source(at).zip())),
    zipFiles: () => call("zipFiles", async (at) => unzip(await source(at).files.zip())),
    writeTarget: (path = anyPath()) =>
      call("writeTarget", (at, id) => target(at).files.write(path, `target-${id}`), path),
    appendTarget: () =>
      call("appendTarget", (at, id) =>
        target(at)
          .history()
          .append([`target-${id}`]),
      ),
    deleteTargetFile: (path = anyPath()) => call("deleteTargetFile", (at) => target(at).files.delete(path), path),
    deleteTarget: () => call("deleteTarget", (at) => target(at).delete()),
    list: () => call("list", ({ user }) => user.sessions()),
    sweep: () => call("sweep", ({ options }) => sweep({ ...options, cursor: "" })),
  };
}
