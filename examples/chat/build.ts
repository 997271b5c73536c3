// Bundles the page into dist/, and makes the secret that signs links if there is none yet.
import { randomBytes } from "node:crypto";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

await build({
  absWorkingDir: import.meta.dirname,
  entryPoints: ["page/index.html", "page/main.tsx", "page/style.css"],
  loader: { ".html": "copy" },
  outdir: "dist",
  bundle: true,
  minify: true,
  format: "esm",
});

const settings = join(import.meta.dirname, ".dev.vars");
if (!existsSync(settings))
  writeFileSync(settings, `HAVERSACK_SECRET=${randomBytes(32).toString("hex")}\n`, { mode: 0o600 });
