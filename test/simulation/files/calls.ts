import { intercept } from "../../../src/bucket/wrappers/intercept.ts";
import type { Workspace } from "../../../src/contract/files.ts";
import { sweep } from "../../../src/operations/sweep/sweep.ts";
import { createStore } from "../../../src/store.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import type { World } from "../rig/world.ts";
import { FILES } from "./witness.ts";

/** Takes over a replica's next calls that match. */
export interface Trap {
  replica: Replica;
  at: RegExp;
  times: number;
  instead(go: () => Promise<unknown>): Promise<unknown>;
}

/** What the callers of one run share. */
export interface Notes {
  /** Each version that a caller was given, by path, with the content that it was given for. */
  versions: { path: string; version: string; content: string }[];
  /** The keys of the notices that deletes have sent, whether or not they arrived. */
  notices: Set<string>;
  traps: Trap[];
}

/** The calls that a caller can make on one replica. */
export function fileCalls(
  world: World,
  replica: Replica,
  notes: Notes,
  path = world.random.pick(world.scenario.paths),
) {
  const { random, scenario } = world;
  const bucket = intercept(replica.options.bucket, ({ method, keys: [key] }, go) => {
    if (method === "put" && key.includes("/notices/delete.")) notes.notices.add(key);
    const trap = notes.traps.find((each) => each.replica === replica && each.times && each.at.test(`${method} ${key}`));
    if (!trap || !world.stormy) return go();
    trap.times--;
    return trap.instead(go) as ReturnType<typeof go>;
  });
  const session = createStore({ ...replica.options, bucket })
    .user({ tenant: "t", user: "u" })
    .session("s");
  const others = (scenario.paths.length > 1 ? scenario.paths : FILES).filter((other) => other !== path);
  const anyContent = () => random.pick(scenario.contents);
  const known = () => random.pick(notes.versions.filter((each) => each.path === path).slice(-2));

  async function call(kind: string, request: Record<string, unknown>, work: (files: Workspace) => Promise<unknown>) {
    const operation = begin(world, { kind, session: "s" });
    operation.request = { path, replica: replica.name, ...request };
    const attempt = await send(world, operation, replica, () => work(session.files));
    operation.request.tookMs = world.time.now - attempt.began;
    return attempt;
  }

  function write(content: string, { ifAbsent = false, on = undefined } = {}) {
    return call("write", { content, ifAbsent, on: on?.content }, async (files) => {
      const { version } = await files.write(path, content, { ifAbsent, ifVersion: on?.version });
      notes.versions.push({ path, version, content });
    });
  }

  function transfer(kind: "copy" | "move", overwrite: boolean) {
    const to = random.pick(others);
    return call(kind, { to, overwrite }, (files) => files[kind](path, to, { overwrite }));
  }

  const calls = {
    write: (content = anyContent()) => write(content),
    writeIf: () => write(anyContent(), known() && random.chance(0.6) ? { on: known() } : { ifAbsent: true }),
    edit() {
      const oldText = anyContent();
      const newText = random.pick(scenario.contents.filter((content) => content !== oldText));
      return call("edit", { oldText, newText }, (files) => files.edit(path, [{ oldText, newText }]));
    },
    append: () => call("append", {}, (files) => files.edit(path, [{ append: "+" }])),
    delete: (on = undefined) =>
      call("delete", { on: on?.content }, (files) => files.delete(path, { ifVersion: on?.version })),
    deleteIf: () => calls.delete(known()),
    /** Several calls on one path, none waiting for the last. */
    burst: () => Promise.all([1, 2, 3].map(() => calls[random.pick(["write", "edit", "append", "delete"])]())),
    copy: () => transfer("copy", random.chance(0.7)),
    move: () => transfer("move", random.chance(0.7)),
    moveOver: () => transfer("move", true),
    batch(content?: string) {
      const batch = scenario.paths.map((each) => ({ path: each, content: content ?? anyContent() }));
      return call("batch", { batch }, (files) => files.writeMany(batch));
    },
    upload() {
      // An upload's ETag does not repeat on real stores, so neither does its content here.
      const content = `u${world.operations.length}`;
      return call("upload", { content }, async ({ uploads }) => {
        const id = await uploads.start(path);
        return uploads.complete(path, id, [await uploads.putPart(path, id, 1, content, content.length)]);
      });
    },
    createDirectory: () => call("createDirectory", {}, (files) => files.createDirectory("d")),
    removeTree: () => call("removeTree", {}, (files) => files.removeDirectory("d", { recursive: true })),
    read: () => call("read", {}, async (files) => (await (await files.read(path))?.text()) ?? null),
    list: () =>
      call("list", {}, async (files) => {
        const { entries } = await files.list("", { recursive: true });
        return Object.fromEntries(entries.map(({ name, size }) => [name, size]));
      }),
    deleteSession: () => call("deleteSession", {}, () => session.delete({ stepwise: true })),
    sweep: () => call("sweep", {}, () => sweep({ ...replica.options, bucket, cursor: "" })),
  };
  return calls;
}
