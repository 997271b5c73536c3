import { execFile, execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, resolve } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { beforeAll, describe, expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { useFolder } from "../cli/run.ts";

// npm puts the project's own, newer Node first. A user has only the machine's.
const PATH = (process.env.PATH ?? "")
  .split(delimiter)
  .filter((folder) => !folder.includes("node_modules"))
  .join(delimiter);
const NODE = execFileSync("node", ["--version"], { env: { PATH }, encoding: "utf8" }).trim();

const SUBPATHS = Object.entries(manifest.exports).filter(([, file]) => file.endsWith(".js"));
const specifierOf = (subpath: string) => `haversack${subpath.slice(1)}`;
/** The others each need their framework to be installed. */
const OWN = [
  ".",
  "./client",
  "./auth",
  "./s3",
  "./disk",
  "./bucket",
  "./bucket-suite",
  "./server",
  "./worker",
  "./agents",
].map(specifierOf);

const CONSUMER = `
import { createStore, memoryBucket } from "haversack";
import { createClient, type User } from "haversack/client";

export const users: User[] = [
  createStore({ bucket: memoryBucket() }).user({ tenant: "t", user: "u" }),
  createClient({ url: "https://example.com" }),
];
// @ts-expect-error A session's id is a string.
createClient({ url: "https://example.com" }).session(1);
`;

describe(`the tarball, installed in an empty folder on Node ${NODE}`, () => {
  const { path, at, write, run, serve } = useFolder();
  const installed = { command: [at("node_modules/.bin/haversack")], env: { PATH } };

  async function tool(program: string, args: string[], cwd = path) {
    const env = { ...process.env, PATH, WRANGLER_SEND_METRICS: "false", WRANGLER_LOG_PATH: path };
    const ran = promisify(execFile)(program, args, { cwd, env });
    return (await ran.catch((error) => Promise.reject(new Error(error.message + error.stdout)))).stdout;
  }
  const projectTool = (name: string, args: string[]) =>
    tool(process.execPath, [resolve("node_modules", name), ...args]);

  /** The packages that these files import, themselves or through other files of Haversack's. */
  async function packagesBehind(...files: string[]) {
    const entryPoints = files.map((file) => at(`node_modules/haversack/${file}`));
    const options = { bundle: true, format: "esm", packages: "external", write: false, outdir: path } as const;
    const { metafile } = await build({ ...options, entryPoints, metafile: true });
    const imports = Object.values(metafile.inputs).flatMap((input) => input.imports.filter((one) => one.external));
    return [...new Set(imports.map((one) => one.path.match(/^(@[^/]+\/)?[^/]+/)?.[0] ?? ""))].sort();
  }

  beforeAll(async () => {
    await tool("npm", ["pack", "--pack-destination", path], ".");
    write({ "package.json": '{ "type": "module" }' });
    await tool("npm", ["install", "--engine-strict", "--no-audit", `./haversack-${manifest.version}.tgz`]);
  });

  test("serves, stores a history and a file, and reads them back", async () => {
    const history = '{"role":"user","content":"Hello"}\n';
    write({ "chat.jsonl": history, "note.txt": "A note" });
    const server = await serve([], installed);
    for (const command of ["import chat.jsonl", "put chat note.txt", "doctor", "sweep"]) {
      expect(await run(command, installed)).toMatchObject({ code: 0, stderr: "" });
    }
    expect((await run("history chat", installed)).stdout).toBe(history);
    expect((await run("cat chat note.txt", installed)).stdout).toBe("A note");
    expect(await (await fetch((await run("link chat note.txt", installed)).stdout)).text()).toBe("A note");
    expect(await (await fetch(`${server.url}/console`)).text()).toContain("<title>Haversack");
    expect((await run("--version", installed)).stdout.trim()).toBe(manifest.version);
    expect(await server.stop()).toMatchObject({ code: 0, stderr: "" });
  });

  test("stops, and gives up its folder, when the npx that started it is stopped", async () => {
    const server = await serve([], { command: ["npx", "--offline", "haversack"], env: { PATH } });
    await server.stop();
    expect(existsSync(at(".haversack/server.json"))).toBe(false);
  });

  test("brings no Workers tooling and no framework with it", () => {
    const names = Object.keys(JSON.parse(readFileSync(at("package-lock.json"), "utf8")).packages);
    expect(names.filter((name) => /wrangler|miniflare|workerd|esbuild/.test(name))).toEqual([]);
    expect(Object.keys(manifest.peerDependencies).filter((name) => existsSync(at(`node_modules/${name}`)))).toEqual([]);
  });

  test("takes ranges of its dependencies, so that a host's own copies are shared", () => {
    expect(Object.entries(manifest.dependencies).filter(([, range]) => !range.startsWith("^"))).toEqual([]);
  });

  test("imports each of its dependencies, and nothing that it does not declare", async () => {
    const imported = await packagesBehind(manifest.bin.haversack, ...SUBPATHS.map(([, file]) => file));
    const needed = imported.filter((name) => !name.startsWith("node:") && !(name in manifest.peerDependencies));
    expect(needed).toEqual(Object.keys(manifest.dependencies).sort());
  });

  test("loads no package with the client, and no framework, S3 SDK or Node module with the root", async () => {
    expect(await packagesBehind(manifest.exports["./client"])).toEqual([]);
    const heavy = (name: string) =>
      /^(node:|@aws-sdk|@?hono|@modelcontext)/.test(name) || name in manifest.peerDependencies;
    expect((await packagesBehind(manifest.exports["."])).filter(heavy)).toEqual([]);
  });

  test("has entry points that Node can load", async () => {
    write({ "load.js": OWN.map((name) => `console.log(Object.keys(await import("${name}")).length > 0);`).join("\n") });
    expect(await tool("node", ["load.js"])).toBe("true\n".repeat(OWN.length));
  });

  test.each([
    ["nodenext", OWN, false],
    ["preserve", SUBPATHS.map(([subpath]) => specifierOf(subpath)), true],
  ])("has types for a strict consumer whose module is %s", async (module, specifiers, skipLibCheck) => {
    const types = { types: ["node"], typeRoots: [resolve("node_modules/@types")] };
    const compilerOptions = { module, skipLibCheck, target: "es2022", strict: true, noEmit: true, ...types };
    write({
      "tsconfig.json": JSON.stringify({ compilerOptions, files: ["consumer.ts"] }),
      "consumer.ts": CONSUMER + specifiers.map((name, index) => `export * as m${index} from "${name}";`).join("\n"),
    });
    expect(await projectTool("typescript/bin/tsc", [])).toBe("");
  });

  test("makes a Worker of one's own, from the package's wrangler.toml", async () => {
    const toml = readFileSync(at("node_modules/haversack/wrangler.toml"), "utf8");
    write({
      "wrangler.toml": toml.replace(/^\[build\]\n.*/m, "").replace(/^main = .*/m, 'main = "worker.ts"'),
      "worker.ts": 'export { default } from "haversack/worker";',
    });
    const printed = await projectTool("wrangler/bin/wrangler.js", ["deploy", "--dry-run", "--outdir", "out"]);
    expect(printed).toContain("env.BUCKET");
    expect(readFileSync(at("out/worker.js"), "utf8")).toContain("scheduled");
  });
});
