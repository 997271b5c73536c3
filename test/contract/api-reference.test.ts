import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, it, onTestFinished } from "vitest";

function generate(cwd: string, ...flags: string[]) {
  const script = resolve("scripts/api-reference/main.ts");
  const { status, stderr } = spawnSync(process.execPath, [script, ...flags], { cwd, encoding: "utf8" });
  return { status, stderr };
}

const FINE = { status: 0, stderr: "" };

const SOURCE = `interface Base { /** In litres. */ size: number }
/** A pot. */
export interface Pot extends Base {}
/**
 * Makes a pot.
 *
 * @example
 * pot({ size: 2 });
 */
export function pot({ size }: Base): Pot { return { size: size + 0 }; }
/** Boils. */
class Boiler { #heat = 1; private cool(): void {} boil(): number { return this.#heat; } }
export { Boiler as Kettle };
const SMALL = { cup: 1 };
/** Sizes. */
export const SIZES = /* @__PURE__ */ (() => ({ ...SMALL, /** For ten. */ urn: 9 }))();`;

/** A package with one entry point, whose reference has just been made. */
function kitchen() {
  const root = mkdtempSync(join(tmpdir(), "api-reference-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const write = (path: string, text: string) => writeFileSync(join(root, path), text);
  mkdirSync(join(root, "docs"));
  write("package.json", JSON.stringify({ name: "kitchen", exports: { ".": "./dist/index.js" } }));
  write("tsconfig.json", "{}");
  write("index.ts", SOURCE);
  expect(generate(root)).toEqual(FINE);
  return { root, write, page: () => readFileSync(join(root, "docs/api/kitchen.md"), "utf8") };
}

it("the API reference is up to date", () => {
  expect(generate(".", "--check")).toEqual(FINE);
});

it("a page shows comments, signatures and inherited members, and nothing that a caller cannot see", () => {
  const page = kitchen().page();
  expect(page).toContain("### pot\n\nMakes a pot.\n\nExample:\n\n```ts\npot({ size: 2 });\n```");
  expect(page).toContain("function pot(base: Base): Pot;");
  expect(page).toContain("Uses [`Base`](#base), [`Pot`](#pot-type).");
  expect(page).toContain("### Pot type\n\nA pot.");
  expect(page).toContain("/** In litres. */ size: number");
  expect(page).toMatch(/### Kettle.*class Boiler { boil\(\): number; }/s);
  expect(page).toContain("const SIZES = { ...SMALL, /** For ten. */ urn: 9 };");
  expect(page).toContain("const SMALL = { cup: 1 };");
  expect(page).not.toMatch(/heat|cool|return/);
});

it("the check names a stale page and a page too many, and changes neither", () => {
  const { root, write, page } = kitchen();
  write("index.ts", SOURCE.replace("Boils.", "Whistles."));
  write("docs/api/gone.md", "# gone");
  const { status, stderr } = generate(root, "--check");
  expect([status, stderr.match(/^\S+/gm)]).toEqual([1, ["docs/api/kitchen.md", "docs/api/gone.md"]]);
  expect(page()).toContain("Boils.");

  expect([generate(root), generate(root, "--check")]).toEqual([FINE, FINE]);
  expect([page().includes("Whistles."), existsSync(join(root, "docs/api/gone.md"))]).toEqual([true, false]);
});
