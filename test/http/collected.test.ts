import { setTimeout as sleep } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { expect, test } from "vitest";
import { useServedFolder } from "../cli/run.ts";
import { unzip } from "../simulation/forks/unzip.ts";

const here = useServedFolder();

test("a download that is read only after a garbage collection is whole", async () => {
  const session = here.user.session("s");
  await session.files.write("a.txt", "kept");
  await session.history().append([1]);
  const [file, zip, log] = [await session.files.read("a.txt"), await session.zip(), await session.history().export()];
  setFlagsFromString("--expose-gc");
  for (let round = 0; round < 3; round++) {
    runInNewContext("gc")();
    await sleep(20);
  }
  expect(await file.text()).toBe("kept");
  expect([...(await unzip(zip)).keys()]).toContain("files/a.txt");
  expect(await new Response(log.body).text()).toBe("1\n");
});
