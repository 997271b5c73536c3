import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { bundleWorker } from "../../scripts/local-worker.ts";
import { startWorkerd } from "../support/workerd.ts";

const script = await bundleWorker(join(import.meta.dirname, "in-worker.ts"));
const worker = await startWorkerd({ script, env: { BUCKET: { type: "r2", name: "bucket" } } });
afterAll(() => worker.dispose());

const run = async (body: string) => (await fetch(await worker.ready, { method: "POST", body })).json();

test("inside workerd, commands read and change files over the R2 binding", async () => {
  const make = `mkdir -p in empty; for n in $(seq 40); do echo "{\\"n\\": $n}" > in/$n.json; done
    printf 'echo Größe\\n' > run.sh; chmod +x run.sh`;
  expect(await run(make)).toEqual({ stdout: "", stderr: "", exitCode: 0 });
  const use = `cat in/*.json | jq .n | awk '{ sum += $1 } END { print sum }'; grep -rl ': 7}' in; ./run.sh
    sed -i s/7/seven/ in/7.json; rm in/1*.json; mv run.sh empty/`;
  expect(await run(use)).toEqual({ stdout: "820\nin/7.json\nGröße\n", stderr: "", exitCode: 0 });
  expect((await run("ls in | wc -l; cat in/7.json; empty/run.sh")).stdout).toBe('29\n{"n": seven}\nGröße\n');
});

test.each(["while :; do :; done", "sleep 60"])("inside workerd, %s is stopped and stores nothing", async (endless) => {
  expect(await run(`echo 1 > first; ${endless}`)).toMatchObject({ exitCode: 126 });
  expect((await run("test -e first")).exitCode).toBe(1);
});
