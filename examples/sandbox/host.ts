import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { serve } from "@hono/node-server";
import { createApp } from "../../functions/index.ts";
import { signToken } from "../../src/auth/index.ts";
import { createStore, memoryBucket } from "../../src/index.ts";

const [bucket, secret, caller] = [memoryBucket(), crypto.randomUUID(), { tenant: "acme", user: "u1" }];
const server = serve({ fetch: createApp({ bucket, secret, log: () => {} }).fetch, hostname: "127.0.0.1", port: 0 });
await once(server, "listening");
const env = {
  PATH: process.env.PATH,
  HAVERSACK_URL: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
  HAVERSACK_TOKEN: await signToken({ secret, ...caller, session: "book" }),
};

const { files } = createStore({ bucket }).user(caller).session("book");
await files.writeMany([
  { path: "job.sh", content: await readFile(join(import.meta.dirname, "job.sh")) },
  { path: ".gitignore", content: "*.part\n" },
  ...[1, 2, 3, 4, 5, 6, 7, 8].map((n) => ({ path: `chapters/${n}.txt`, content: "word ".repeat(n * 100) })),
]);
await files.setExecutable("job.sh", true);

const disks = await mkdtemp(join(tmpdir(), "haversack-sandbox-"));

/** In a process group of its own, so that the program dies with it, as in a container. */
function startSandbox(name: string): ChildProcess {
  const args = [join(import.meta.dirname, "sandbox.ts"), "book", join(disks, name), "./job.sh"];
  return spawn(process.execPath, args, { env, stdio: "inherit", detached: true });
}

const first = startSandbox("first");
const killed = once(first, "exit");
const countsStored = async (): Promise<number> => (await files.list("counts"))?.entries.length ?? 0;
while (first.exitCode === null && (await countsStored()) < 3) await sleep(20);
if (first.pid && first.exitCode === null) process.kill(-first.pid, "SIGKILL");
await killed;
console.log(`The sandbox was killed. ${await countsStored()} counts are stored.`);

[process.exitCode] = await once(startSandbox("second"), "exit");
console.log(`The book has ${(await (await files.read("total.txt"))?.text())?.trim()} words.`);
await rm(disks, { recursive: true });
server.close();
