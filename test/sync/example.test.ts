import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { temporaryFolder } from "../files/folder.ts";
import { examplesIn, runExample } from "../support/examples.ts";
import { inBucket } from "./folders.ts";

test("the sandbox example is killed, and does only what is left in a new folder", { timeout: 60_000 }, async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["examples/sandbox/host.ts"]);
  const [, stored, rest] = stdout.split(/The sandbox was killed. (\d) counts are stored.\n/);
  const left = [1, 2, 3, 4, 5, 6, 7, 8].slice(Number(stored));
  expect(left.length).toBeGreaterThan(0);
  expect(rest).toBe(`${left.map((n) => `Counting chapters/${n}.txt\n`).join("")}The book has 3600 words.\n`);
});

test("the examples in docs/sync.md run", async () => {
  const before = `import { createClient } from "haversack/client"; import { signToken } from "haversack/auth";
    const { HAVERSACK_URL: url, HAVERSACK_SECRET: secret } = process.env;
    const user = createClient({ url, token: await signToken({ secret, tenant: "acme", user: "u1" }) });
    const signal = AbortSignal.timeout(500);`;
  const cwd = temporaryFolder({ "work/a.txt": "1" });
  const { printed, user } = await runExample([before, ...(await examplesIn("docs/sync.md"))].join("\n"), { cwd });
  expect(printed).toBe("[ { path: 'a.txt', side: 'bucket', kind: 'added' } ]");
  expect(await inBucket(user.session("build").files)).toEqual({ "a.txt": "1" });
});
