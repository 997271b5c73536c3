import { execFile } from "node:child_process";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";

export const FRAMEWORKS = ["AI SDK", "AG-UI"];

interface Measured {
  pageBytes: number;
  peakBytes: number;
  pictures: number[];
  answered: boolean[];
}

/** What six-turns.ts measures. It is bundled as a Worker is, and this rejects if it runs out of memory. */
export async function sixTurns(framework: string): Promise<Measured> {
  const folder = await mkdtemp(join(tmpdir(), "haversack-screenshots-"));
  const outfile = join(folder, "six-turns.mjs");
  const entryPoints = [join(import.meta.dirname, "six-turns.ts")];
  const banner = { js: 'const require = process.getBuiltinModule("node:module").createRequire(import.meta.url);' };
  try {
    await build({ entryPoints, outfile, banner, bundle: true, minify: true, format: "esm", platform: "node" });
    const options = ["--max-old-space-size=128", "--expose-gc", outfile, framework, join(folder, "bucket")];
    return JSON.parse((await promisify(execFile)(process.execPath, options)).stdout);
  } finally {
    await rm(folder, { recursive: true });
  }
}
