import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Bash, MountableFs } from "just-bash/browser";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { createCache } from "../../src/bucket/cache.ts";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { createStore, type Session } from "../../src/index.ts";
import { PACK } from "../../src/layout/keys.ts";
import { createShell } from "../../src/shell/index.ts";
import { sync } from "../../src/sync/index.ts";
import { batchesOf } from "../../src/wire/batches.ts";
import { plainFileSystem } from "../contenders/plain-file-system.ts";
import { type Grid, gridOf, timeCell, trafficCell } from "../markdown.ts";
import type { Options, Outcome } from "../report.ts";
import { deferredWork, waitUntil } from "../rig/deferred.ts";
import { NEAR } from "../rig/profiles.ts";
import type { Rig, S3 } from "../rig/rig.ts";
import { type Able, measure, type Time } from "../runner.ts";

const RCLONE = process.env.RCLONE_BIN || join(import.meta.dirname, "../../.tools/rclone/bin/rclone");
const NAMES = ["Haversack", "No pack", "Plain adapter", "rclone"] as const;

const sessionOn = (bucket: Bucket, id: string): Session =>
  createStore({ bucket, waitUntil, cache: createCache() }).user({ tenant: "t", user: "u" }).session(id);

const prefixOf = (id: string): string => `tenants/t/users/u/sessions/${id}/files/`;

/** A bucket on which the pack is always empty. */
const withoutPack = (bucket: Bucket): Bucket => ({
  ...bucket,
  list: async (request) => (request.prefix.endsWith(PACK) ? { objects: [], prefixes: [] } : bucket.list(request)),
  put: async (key, ...rest) => (key.includes(PACK) ? null : bucket.put(key, ...rest)),
});

async function upload(s3: S3, count: number): Promise<{ id: string; tree: { path: string; content: string }[] }> {
  const id = crypto.randomUUID();
  const tree = Array.from({ length: count }, (_, n) => ({
    path: `d${n % 10}/${n}.txt`,
    content: `${n % 100 ? "hay" : "needle"} ${n}\n`.padEnd(4096, "some text\n"),
  }));
  const { files } = sessionOn(s3Bucket(s3), id);
  for (const batch of batchesOf(tree, () => 4096)) await files.writeMany(batch);
  await deferredWork();
  return { id, tree };
}

/** With as many connections as the proxy allows, and with the options that save it requests. */
function rclone({ endpoint, credentials, region }: S3, from: string, to: string): Promise<unknown> {
  const { accessKeyId, secretAccessKey } = credentials as { accessKeyId: string; secretAccessKey: string };
  const env = { RCLONE_S3_ACCESS_KEY_ID: accessKeyId, RCLONE_S3_SECRET_ACCESS_KEY: secretAccessKey };
  const store = ["--config=", "--s3-provider=Minio", `--s3-endpoint=${endpoint}`, `--s3-region=${region}`];
  const thrift = ["--fast-list", "--checksum", "--use-server-modtime", "--s3-no-check-bucket", "--s3-no-head"];
  const width = [`--transfers=${NEAR.connections}`, `--checkers=${NEAR.connections}`];
  const args = ["sync", from, to, "--exclude=/.haversack-sync/", ...store, ...thrift, ...width];
  return promisify(execFile)(RCLONE, args, { env });
}

type Row = Partial<Record<(typeof NAMES)[number], (time: Time) => Promise<unknown>>>;

async function rowsOn(rig: Rig, disk: string): Promise<Record<string, Row>> {
  const [s3, few, many] = [rig.through(0), await upload(rig.direct, 300), await upload(rig.direct, 1000)];
  const bucket = s3Bucket(s3);
  const remote = (id: string): string => `:s3:${s3.bucket}/${prefixOf(id)}`;

  const grep = async (time: Time, exec: (line: string) => Promise<{ stdout: string }>): Promise<void> =>
    assert.equal((await time(() => exec("grep -r needle . | wc -l"))).stdout.trim(), "3");
  const plainBash = (): Bash => {
    const mounts = [{ mountPoint: "/workspace", filesystem: plainFileSystem(bucket, prefixOf(few.id)) }];
    return new Bash({ fs: new MountableFs({ mounts }), cwd: "/workspace", defenseInDepth: false });
  };
  const read = (on: Bucket) => async (time: Time) => {
    const wanted = few.tree.slice(0, 200);
    const found = await time(() => sessionOn(on, few.id).files.readMany(wanted.map(({ path }) => path)));
    for (const [index, { content }] of wanted.entries())
      assert.equal(new TextDecoder().decode(found[index]?.content), content);
  };
  const zip = (on: Bucket) => async (time: Time) => {
    const archive = await time(async () => new Response(await sessionOn(on, many.id).files.zip()).arrayBuffer());
    assert.ok(archive.byteLength > 1000 * 4096);
  };
  const pull = (run: (folder: string) => Promise<unknown>) => async (time: Time) => {
    const folder = mkdtempSync(join(disk, "pull-"));
    await time(() => run(folder));
    for (const { path, content } of many.tree) assert.equal(readFileSync(join(folder, path), "utf8"), content);
  };
  const again = (changes: boolean, run: (folder: string) => Promise<unknown>) => async (time: Time) => {
    const [folder, direct] = [join(disk, "kept"), sessionOn(s3Bucket(rig.direct), few.id)];
    await sync(direct, folder);
    const text = changes ? crypto.randomUUID() : readFileSync(join(folder, "d9/299.txt"), "utf8");
    if (changes) writeFileSync(join(folder, "d9/299.txt"), text);
    await time(() => run(folder));
    assert.equal(await (await direct.files.read("d9/299.txt"))?.text(), text);
  };
  const syncs = (changes: boolean): Row => ({
    Haversack: again(changes, (folder) => sync(sessionOn(bucket, few.id), folder)),
    rclone: again(changes, (folder) => rclone(s3, folder, remote(few.id))),
  });

  return {
    "grep -r over 300 files, cold": {
      Haversack: (time) => grep(time, (line) => createShell(sessionOn(bucket, few.id).files).exec(line)),
      "Plain adapter": (time) => grep(time, (line) => plainBash().exec(line)),
    },
    "Read 200 files": { Haversack: read(bucket), "No pack": read(withoutPack(bucket)) },
    "Zip 1,000 files": { Haversack: zip(bucket), "No pack": zip(withoutPack(bucket)) },
    "Pull 1,000 files": {
      Haversack: pull((folder) => sync(sessionOn(bucket, many.id), folder)),
      rclone: pull((folder) => rclone(s3, remote(many.id), folder)),
    },
    "Sync 300 files, none changed": syncs(false),
    "Sync 300 files, one changed": syncs(true),
  };
}

/** The shell, bulk reads and sync on files of 4 KB. rclone's times include its start, and ours do not. */
export async function study(rig: Rig, { rows = /^/, only = /^/, runs }: Options): Promise<Outcome> {
  const hasRclone = existsSync(RCLONE);
  const install = "micromamba create --prefix ./.tools/rclone --override-channels --channel conda-forge rclone";
  const note = hasRclone ? [] : [`rclone was not run. Set RCLONE_BIN to its path, or install it: \`${install}\``];
  const names = NAMES.filter((name) => only.test(name) && (hasRclone || name !== "rclone"));
  const disk = mkdtempSync(join(tmpdir(), "haversack-bench-"));
  const grid: Grid = {};
  try {
    for (const [label, row] of Object.entries(await rowsOn(rig, disk)).filter(([label]) => rows.test(label))) {
      for (const name of names.filter((each) => row[each])) {
        async function run(_: Able, times: Iterable<Time>): Promise<void> {
          for (const time of times) await row[name]?.(time);
        }
        const result = await measure(
          { needs: [], run },
          // Each row sets up and opens its own session.
          { name } as Able,
          { proxy: rig.proxy, profile: NEAR, runs },
        );
        grid[label] = { ...grid[label], [name]: result };
        console.error(`${label}: ${name}: ${timeCell(result)}; ${trafficCell(result)}`);
      }
    }
  } finally {
    rmSync(disk, { recursive: true });
  }
  const views = [
    gridOf(grid, names, "ms (round trips)", timeCell),
    gridOf(grid, names, "Requests, bytes", trafficCell),
  ];
  return { scores: grid, text: [...views, ...note].join("\n\n") };
}
