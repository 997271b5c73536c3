import { chmodSync, cpSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { BucketFault } from "../../src/bucket/bucket.ts";
import { createStore, memoryBucket, type Workspace } from "../../src/index.ts";
import { sync } from "../../src/sync/index.ts";
import { temporaryFolder } from "../files/folder.ts";
import { seeded } from "../simulation/rig/random.ts";
import { inBucket, inFolder } from "./folders.ts";

const PATHS = ["a", "b.txt", "d", "d/a", "d/e", "d/e/f", "m/n", "m"];
const SEEDS = Array.from({ length: 60 }, (_, seed) => seed + 1);

type Random = ReturnType<typeof seeded>;

/** One thing that a program does. Every text is new. Most fail, and change nothing, where the path does not suit them. */
function act(folder: string, { pick }: Random, text: string) {
  const [place, other] = [join(folder, pick(PATHS)), join(folder, pick(PATHS))];
  const write = () => {
    mkdirSync(dirname(place), { recursive: true });
    writeFileSync(place, text);
  };
  try {
    pick([
      write,
      write,
      write,
      () => mkdirSync(place, { recursive: true }),
      () => rmSync(place, { recursive: true }),
      () => renameSync(place, other),
      () => statSync(place).isFile() && chmodSync(place, statSync(place).mode ^ 0o111),
    ])();
  } catch {}
}

function setUp() {
  const session = createStore({ bucket: memoryBucket() }).user({ tenant: "t", user: "u" }).session("s");
  // A folder with no file at all would count as new.
  return { session, folders: [temporaryFolder({ keep: "" }), temporaryFolder({ keep: "" })] };
}

/** A sync that dies at one of its calls, before or after it has taken effect, and may leave its record behind. */
async function killed(session: { id: string; files: Workspace }, folder: string, { between, pick }: Random) {
  const [before, record] = [temporaryFolder(), join(folder, ".haversack-sync")];
  mkdirSync(record, { recursive: true });
  cpSync(record, before, { recursive: true });
  let left = between(1, 6);
  const lands = pick([true, false]);
  const dying =
    (call: (...args: unknown[]) => unknown) =>
    async (...args: unknown[]) => {
      const result = --left > 0 || (left === 0 && lands) ? await call(...args) : undefined;
      if (left <= 0) throw new BucketFault("unsure", "Killed.");
      return result;
    };
  const files = Object.fromEntries(Object.entries(session.files).map(([name, call]) => [name, dying(call)]));
  await sync({ ...session, files: files as never }, folder).catch((error) => {
    expect(error.message).toBe("Killed.");
    if (pick([true, false])) return;
    rmSync(record, { recursive: true });
    cpSync(before, record, { recursive: true });
  });
}

test.each(SEEDS)("seed %i: folders that take turns become exact copies, with no conflict", async (seed) => {
  const random = seeded(seed);
  const { session, folders } = setUp();
  for (let turn = 0; turn < 8; turn++) {
    const [from, to] = random.pick([folders, folders.toReversed()]);
    await sync(session, from);
    for (let count = random.between(1, 5); count > 0; count--) act(from, random, `${turn}.${count}`);
    const expected = inFolder(from);
    for (const [folder, direction] of [
      [from, random.pick(["both", "push"])],
      [to, random.pick(["both", "pull"])],
    ] as const) {
      if (seed % 2) await killed(session, folder, random);
      const planned = await sync(session, folder, { direction, dryRun: true });
      const { changes, ...problems } = await sync(session, folder, { direction });
      expect(problems).toEqual({ conflicts: [], skipped: [], failed: [] });
      expect(new Set(changes)).toEqual(new Set(planned.changes));
      expect((await sync(session, folder)).changes).toEqual([]);
    }
    expect([inFolder(from), await inBucket(session.files), inFolder(to)]).toEqual([expected, expected, expected]);
  }
});

test.each(SEEDS)(
  "seed %i: folders that change at once converge, and lose no text that nobody removed",
  async (seed) => {
    const random = seeded(seed);
    const { session, folders } = setUp();
    const textsIn = (folder: string) => Object.values(inFolder(folder)).map((text) => text.replace("*", ""));
    const wanted = new Set<string>();
    for (let step = 0; step < 40; step++) {
      const folder = random.pick(folders);
      const kind = random.pick(["act", "act", "act", "act", "both", "push", "pull", "killed", "at once"] as const);
      if (kind === "act") {
        const before = textsIn(folder);
        act(folder, random, `text ${step}`);
        const after = textsIn(folder);
        if (after.includes(`text ${step}`)) wanted.add(`text ${step}`);
        for (const text of before) if (!after.includes(text)) wanted.delete(text);
      } else if (kind === "killed") await killed(session, folder, random);
      else if (kind === "at once") await Promise.all(folders.map((each) => sync(session, each)));
      else await sync(session, folder, { direction: kind });
    }
    for (const folder of [...folders, ...folders]) expect((await sync(session, folder)).failed).toEqual([]);
    const stored = await inBucket(session.files);
    expect(folders.map(inFolder)).toEqual([stored, stored]);
    expect(textsIn(folders[0])).toEqual(expect.arrayContaining([...wanted]));
  },
);
