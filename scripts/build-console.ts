import { createHash } from "node:crypto";
import { writeFile } from "node:fs/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const inProject = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const hashOf = (text: string): string => createHash("sha256").update(text).digest("base64");

const ICON = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 16 16"><g fill="none" stroke="#2f8a66" stroke-width="1.6">
<rect x="2" y="5" width="12" height="9" rx="2"/><path d="M5 5a3 3 0 0 1 6 0M2 9h12M8 8v3"/></g></svg>`;

async function bundle(entry: string): Promise<string> {
  const { outputFiles } = await build({
    entryPoints: [inProject(`src/console/${entry}`)],
    bundle: true,
    minify: true,
    write: false,
    format: "esm",
    target: ["chrome123", "firefox125", "safari17.5"],
    jsx: "automatic",
    jsxImportSource: "preact",
  });
  return outputFiles.map((file) => file.text).join("");
}

// esbuild escapes "</script", but "<!--" also changes where an inline script ends.
const script = (await bundle("main.tsx")).replaceAll("<!--", "\\x3C!--");
const style = await bundle("styles/index.css");

const html = `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>Haversack</title>
<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">
<style>${style}</style>
<body><noscript>The console needs JavaScript.</noscript><script type="module">${script}</script></body>
</html>`;

const page = { html, version: hashOf(html), scriptHash: hashOf(script), styleHash: hashOf(style) };
await writeFile(
  inProject("functions/console.generated.ts"),
  `// Made from src/console by scripts/build-console.ts.\nexport const page = ${JSON.stringify(page)};\n`,
);
