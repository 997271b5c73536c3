import assert from "node:assert";
import { toText } from "../../../src/contract/bytes.ts";
import type { Workspace } from "../../../src/contract/files.ts";
import type { UndoResult } from "../../../src/contract/versions.ts";
import { fileIn } from "../../../src/files/changes/claims.ts";
import { fileKeyOf } from "../../../src/files/versions/digests.ts";
import { contentsOf } from "../../../src/layout/version-keys.ts";
import { FAULTS } from "../rig/network.ts";
import { begin, send } from "../rig/operation.ts";
import type { Replica } from "../rig/replica.ts";
import { MINUTE } from "../rig/time.ts";
import type { World } from "../rig/world.ts";
import { type Model, PATHS, type Tree } from "./model.ts";

export const SESSION = "tenants/t/users/u/sessions/s/";
export const LABELS = ["A", "B", "C"];

/** Longer than any late call, claim, doubt or notice lasts. */
const QUIET_MS = 5 * MINUTE;

/** The key and text of each object under a prefix of the session, read past the network. */
export async function storedUnder({ bucket }: World, prefix: string) {
  const { objects } = await bucket.list({ prefix: SESSION + prefix });
  const found = await Promise.all(objects.map(async ({ key }) => fileIn(await bucket.get(key))));
  const read = async ({ key, bytes }) => [key.slice(SESSION.length + prefix.length), toText(await bytes())];
  return Promise.all(found.filter(Boolean).map(read));
}

/** Each call is one step of the sequence: it runs, lets its faults play out, and tells the model what it did. */
export function callsOf(world: World, model: Model) {
  const { random, time, counts } = world;
  const treeNow = async (): Promise<Tree> => Object.fromEntries(await storedUnder(world, "files/"));
  const faults = () => [...FAULTS, "kills"].reduce((sum, fault) => sum + (counts[fault] ?? 0), 0);
  const fresh = (path: string) => `<${path} ${world.operations.length}>`;

  function call(kind: string, request: object, work: (files: Workspace) => Promise<unknown>, at = world.replica()) {
    const operation = Object.assign(begin(world, { kind }), { request });
    const run = ({ user }: Replica) => work(user.session("s").files);
    return send(world, operation, at, run).then((attempt) => {
      assert.notEqual(attempt.outcome, "crash", attempt.message);
      return attempt;
    });
  }

  async function observe<T>(work: () => Promise<T>) {
    const [was, before] = [await treeNow(), faults()];
    const result = await work();
    await time.wait(random.between(0, 200));
    const metFault = faults() > before;
    if (metFault) await time.wait(QUIET_MS);
    return { was, now: await treeNow(), metFault, result };
  }

  /** As a caller does who must get it done. */
  async function repeated(kind: string, request: object, work: (files: Workspace) => Promise<UndoResult>) {
    for (let attempt = 1; ; attempt++) {
      world.stormy = attempt < 3;
      if (attempt === 3) await time.wait(QUIET_MS);
      const { outcome, value, message } = await call(kind, request, work);
      world.stormy = true;
      if (outcome === "ok") return value as UndoResult;
      assert(attempt < 3, `With no faults, ${kind} fails: ${message}`);
    }
  }

  async function checkKept({ was, now }: { was: Tree; now: Tree }, paths: string[]) {
    const kept = (await storedUnder(world, "versions/contents/")).map(([, text]) => text);
    for (const path of paths.filter((each) => was[each] !== undefined && was[each] !== now[each]))
      assert(
        kept.some((text) => text.startsWith(was[path])),
        `${was[path]} was replaced and not kept.`,
      );
  }

  const calls = {
    /** `only` names the kinds of change to choose from. */
    async tracked(label = random.pick(LABELS), path = random.pick(PATHS), only?: string[]) {
      const to = random.pick(["a", "b"]);
      const changes: [string, string[], (files: Workspace) => Promise<unknown>][] = [
        ["write", [path], (files) => files.write(path, fresh(path))],
        ["edit", [path], (files) => files.edit(path, [{ append: fresh(path) }])],
        ["delete", [path], (files) => files.delete(path)],
        ["move", [...new Set([to, "d/x"])], (files) => files.move("d/x", to, { overwrite: true })],
        ["remove", ["d/x"], (files) => files.removeDirectory("d", { recursive: true })],
        [
          "batch",
          ["a", "b"],
          (files) => files.writeMany(["a", "b"].map((each) => ({ path: each, content: fresh(each) }))),
        ],
        ["swap", ["d", "d/x"], (files) => files.delete("d").then(() => files.write("d/x", fresh("d/x")))],
      ];
      const [kind, paths, work] = random.pick(changes.filter(([each]) => only?.includes(each) ?? true));
      const seen = await observe(() => call(kind, { label, paths }, (files) => work(files.track(label))));
      for (const each of paths) model.changed(label, each, seen.was[each], seen.now[each], seen.metFault);
      await checkKept(seen, paths);
    },

    /** Changes of one file in quick succession, by replicas whose clocks differ. */
    async burst() {
      const label = random.pick(LABELS);
      for (let count = 0; count < 3; count++) await calls.tracked(label, "a", ["edit", "delete"]);
      await calls.undo(label);
    },

    async outside() {
      const path = random.pick(PATHS);
      await observe(() => call("outside write", { path }, (files) => files.write(path, fresh(path))));
    },

    async outsideDelete() {
      const path = random.pick(PATHS);
      const { result } = await observe(() => call("outside delete", { path }, (files) => files.delete(path)));
      model.erased(path, result.outcome === "ok" ? "surely" : "perhaps");
      const left = await storedUnder(world, contentsOf(fileKeyOf(path)));
      assert(result.outcome !== "ok" || left.length === 0, `A delete of "${path}" left its versions.`);
    },

    /** Two appends at once, under two labels or one and none. The text tells which came first. */
    async race() {
      const path = random.pick(["a", "b"]);
      const labels = [random.pick(LABELS), random.pick([...LABELS, undefined])];
      if (labels[0] === labels[1]) return;
      const tags = labels.map((label) => fresh(`${path} ${label}`));
      const append = (label: string | undefined, index: number) =>
        call("racing edit", { label, path }, (files) =>
          (label ? files.track(label) : files).edit(path, [{ append: tags[index] }]),
        );
      const { was, now, metFault } = await observe(() => Promise.all(labels.map(append)));
      for (const [index, label] of labels.entries()) {
        const [before, rest] = now[path]?.split(tags[index]) ?? [];
        // An attempt that lost the race and could not take its note back comes first.
        if (label && metFault) model.changed(label, path, was[path], was[path], true);
        if (label && metFault && rest === undefined) model.changed(label, path, now[path], now[path], true);
        if (label && rest !== undefined)
          model.changed(label, path, before || undefined, before + tags[index], metFault);
      }
      if (random.chance(0.5)) await calls.undo(labels[0]);
    },

    async undo(label = random.pick(LABELS)) {
      const force = random.chance(0.2);
      const raced = !force && random.chance(0.3) ? random.pick(["a", "b"]) : undefined;
      const text = fresh(`${raced} racing`);
      const write = () => call("racing write", { raced }, (files) => files.write(raced, text));
      const seen = await observe(() =>
        Promise.all([
          repeated("undo", { label, force }, (files) => files.undo(label, { force })),
          raced && time.wait(random.between(0, 200)).then(write),
        ]),
      );
      const [result, written] = seen.result;
      if (written?.outcome === "ok") assert.equal(seen.now[raced], text, "An undo took a write that it had not seen.");
      model.checkUndo(label, force, [seen.was, seen.now], result, raced);
      await checkKept(
        seen,
        PATHS.filter((path) => path !== raced),
      );
    },

    async redo() {
      const label = random.pick(LABELS);
      const { was, now } = await observe(() => repeated("redo", { label }, (files) => files.redo(label)));
      model.checkRedo(label, [was, now]);
    },
  };
  return calls;
}
