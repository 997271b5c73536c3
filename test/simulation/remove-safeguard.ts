import { readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { SAFEGUARDS } from "./safeguards.ts";

// Loaded with --import. It edits the source in memory only, so the product needs no switch for a test.
const { edits } = SAFEGUARDS[Number(process.env.SAFEGUARD)];
const sources = new Map<string, string>();

for (const [file, find, replacement] of edits) {
  const url = new URL(`../../src/${file}`, import.meta.url);
  const source = sources.get(url.href) ?? readFileSync(url, "utf8");
  const matches = source.split(find).length - 1;
  if (matches !== 1) throw new Error(`src/${file} must hold "${find}" once, and holds it ${matches} times.`);
  sources.set(url.href, source.replace(find, replacement));
}

registerHooks({
  load(url, context, nextLoad) {
    const loaded = nextLoad(url, context);
    return sources.has(url) ? { ...loaded, source: sources.get(url) } : loaded;
  },
});
