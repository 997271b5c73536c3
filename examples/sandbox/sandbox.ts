// Runs a program on a session's files: node sandbox.ts <session> <folder> <program>
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createClient } from "../../src/client/index.ts";
import { sync, watch } from "../../src/sync/index.ts";

const [id = "", folder = "", program = ""] = process.argv.slice(2);
const { HAVERSACK_URL: url = "", HAVERSACK_TOKEN: token = "", PATH } = process.env;
const session = createClient({ url, token }).session(id);

await sync(session, folder);

const ended = new AbortController();
const child = spawn(program, { cwd: folder, env: { PATH }, stdio: "inherit" });
const exit = once(child, "exit").finally(() => ended.abort());
for await (const { conflicts } of watch(session, folder, { seconds: 0.2, signal: ended.signal })) {
  for (const { path, copy } of conflicts) console.log(`${path} changed on both sides; ours is ${copy}`);
}

const [code] = await exit;
const { failed } = await sync(session, folder);
for (const { path, reason } of failed) console.error(`${path} is not stored: ${reason}`);
process.exitCode = code === 0 && failed.length === 0 ? 0 : 1;
