import { spawnSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join, relative } from "node:path";
import { expect, test } from "vitest";
import { createStore, memoryBucket } from "../../src/index.ts";
import { createShell } from "../../src/shell/index.ts";
import { temporaryFolder } from "../files/folder.ts";
import { seeded } from "../simulation/rig/random.ts";
import { treeOf } from "./trees.ts";

const START = {
  "a.txt": "pear 3\napple 10\nGröße 12\n",
  "b.csv": "id,sum\r\n1,5\r\n2,7\r\n",
  "d/c.txt": "no end",
  "d/e/f g.txt": "apple pie\n",
  "bin/x.bin": Uint8Array.of(0, 255, 128, 10, 13),
};
const FILES = ["a.txt", "b.csv", "d/c.txt", "d/e/f g.txt", "n.txt", "d/n.txt", "m/n.txt", "é.txt"];
const DIRECTORIES = ["d", "d/e", "m", "m/k", "tmp"];

/** One statement. Each guards itself, so that scripts differ in what they store and not in how an error is worded. */
function statement({ pick, between }: ReturnType<typeof seeded>) {
  const [f, g] = [pick(FILES), pick(FILES)].map((path) => `'${path}'`);
  const [d, e] = [pick(DIRECTORIES), pick(DIRECTORIES)];
  const canWrite = (path: string) => `[ -d "$(dirname ${path})" ] && [ ! -d ${path} ]`;
  return pick([
    `${canWrite(f)} && echo "line ${between(1, 99)} ü" > ${f}`,
    `${canWrite(f)} && printf 'more\\n' >> ${f}`,
    `${canWrite(f)} && touch ${f}`,
    `[ -f ${f} ] && cat ${f}`,
    `[ -f ${f} ] && wc -c < ${f}`,
    `[ -f ${f} ] && sed -i 's/more/less/' ${f}`,
    `[ -f ${f} ] && [ ${f} != ${g} ] && ${canWrite(g)} && ${pick(["cp", "mv"])} ${f} ${g}`,
    `[ -f ${f} ] && [ -f ${g} ] && [ ${f} != ${g} ] && mv ${f} swap && mv ${g} ${f} && mv swap ${g}`,
    `[ -f ${f} ] && mv ${f} swap && mkdir ${f} && mv swap ${f}/inner`,
    `[ -d ${f} ] && rm -r ${f} && echo again > ${f}`,
    `[ -f bin/x.bin ] && ${canWrite("y.bin")} && cat bin/x.bin bin/x.bin > y.bin`,
    `[ -f ${f} ] && rm ${f}`,
    `[ -f ${f} ] && chmod ${pick(["+x", "+x", "-x"])} ${f}`,
    `for each in ${FILES.map((path) => `'${path}'`).join(" ")}; do [ -f "$each" ] && [ -x "$each" ] && echo "$each"; done`,
    `rm -rf ${d}`,
    `mkdir -p ${d}`,
    `rmdir ${d} 2>/dev/null || echo kept`,
    `[ -d ${d} ] && [ ! -e ${e} ] && [ -d "$(dirname ${e})" ] && [[ ${e} != ${d}/* ]] && ${pick(["cp -r", "mv"])} ${d} ${e}`,
    // just-bash sorts by locale, whatever LC_ALL says.
    "find . -type f | wc -l; find . -type d | sed 's/é/e/' | sort",
    // just-bash leaves out the "./" that GNU grep prints.
    "grep -rl apple . | sed 's|^[.]/||' | sort",
    `for each in ${d}/*.txt; do [ -f "$each" ] && echo "$each"; done`,
  ]);
}

function onDisk(folder: string) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).map((entry) => {
    const path = join(entry.parentPath, entry.name);
    return [relative(folder, path), entry.isFile() ? [...readFileSync(path)] : "directory"];
  });
  return Object.fromEntries(entries);
}

test.each(Array.from({ length: 60 }, (_, seed) => seed + 1))(
  "script %i does what bash does on a folder",
  async (seed) => {
    const random = seeded(seed);
    const folder = temporaryFolder(START);
    mkdirSync(join(folder, "tmp"));
    const { files } = createStore({ bucket: memoryBucket() }).user({ tenant: "t", user: "u" }).session("s");
    await files.writeMany(Object.entries(START).map(([path, content]) => ({ path, content })));
    await files.createDirectory("tmp");

    for (let line = 0; line < 5; line++) {
      const script = Array.from({ length: random.between(1, 6) }, () => statement(random)).join("\n");
      const real = spawnSync("bash", ["-c", script], {
        cwd: folder,
        encoding: "utf8",
        env: { ...process.env, LC_ALL: "C" },
      });
      const ours = await createShell(files).exec(script);
      expect(ours, script).toEqual({ stdout: real.stdout, stderr: real.stderr, exitCode: real.status });
      expect(await treeOf(files), script).toEqual(onDisk(folder));
      const { entries } = await files.list("", { recursive: true, modes: true });
      for (const { name, executable = false } of entries.filter(({ type }) => type === "file")) {
        expect(executable, `${name} after ${script}`).toBe((statSync(join(folder, name)).mode & 0o100) !== 0);
      }
    }
  },
);
