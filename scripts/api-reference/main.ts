// Writes the API reference into docs/. With --check it writes nothing, and fails if the pages are out of date.
// It works on the package in the current folder.
import { existsSync, globSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { readEntryPoints } from "./declarations.ts";
import { referencePages } from "./pages.ts";

const { check } = parseArgs({ options: { check: { type: "boolean" } } }).values;
const manifest: { name: string; exports: Record<string, string> } = JSON.parse(readFileSync("package.json", "utf8"));
const sources = Object.entries(manifest.exports)
  .filter(([, built]) => built.endsWith(".js"))
  .map(([path, built]) => [path.replace(".", manifest.name), built.replace("./dist/", "").replace(/js$/, "ts")]);

const pages = referencePages(readEntryPoints(process.cwd(), Object.fromEntries(sources)));

for (const page of new Set([...Object.keys(pages), ...globSync("api/*.md", { cwd: "docs" })])) {
  const [file, text] = [`docs/${page}`, pages[page]];
  if (existsSync(file) && readFileSync(file, "utf8") === text) continue;
  if (check) {
    console.error(`${file} is out of date. Run \`npm run docs:api\`.`);
    process.exitCode = 1;
  } else if (text === undefined) rmSync(file);
  else {
    mkdirSync("docs/api", { recursive: true });
    writeFileSync(file, text);
  }
}
