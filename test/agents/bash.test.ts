import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { build } from "esbuild";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createHarness } from "../../src/agents/index.ts";
import { bashTool } from "../../src/shell/tool.ts";
import { examplesIn, runExample } from "../support/examples.ts";
import { ORIGIN, service, tokenFor } from "../support/service.ts";
import { desk } from "./desk.ts";
import { localStore, STORES } from "./stores.ts";

const handbookOf = (user) => user.workspace("user", "handbook");
const mounts = ({ user }) => ({ handbook: { workspace: handbookOf(user) } });

describe.each(STORES)("the bash tool %s", (_, storeOn) => {
  function shell(options = {}, more = {}) {
    const made = desk(storeOn(), {}, { extraTools: [bashTool(options)], ...more });
    return { ...made, bash: (command) => made.ok("bash", { command }) };
  }

  it("shares its paths with the file tools, and reports a failure", async () => {
    const { bash, ok, fails, stored } = shell();
    const file_name = await bash("printf %s $PWD/a.md");
    await ok("file_access_write", { file_name, content: "b\na\n" });
    expect(await bash("sort a.md > b.md")).toBe("[No output.]");
    expect(await stored("b.md")).toBe("a\nb\n");
    expect(await bash("echo out; echo err >&2; exit 3")).toBe("out\n[stderr]\nerr\n[Exit code 3.]");
    expect(await fails("file_access_write", { file_name: "/tmp/a", content: "" })).toContain("only the shell");
  });

  it("keeps both ends of a long output, and says what it left out", async () => {
    const text = await shell().bash("seq 1 20000; seq 1 20000 >&2; echo failed >&2");
    expect(text).toMatch(
      /^1\n2\n.*characters are left out.*20000\n\[stderr\]\n1\n.*characters are left out.*failed\n$/s,
    );
  });

  it("mounts a run's shared workspaces, asking for them once", async () => {
    const asked = vi.fn(mounts);
    const { bash, run } = shell({ mounts: asked });
    await handbookOf(run.user).write("rules.md", "Be kind.");
    await bash("cp /mnt/handbook/rules.md /mnt/handbook/copy.md");
    expect(await bash("cat /mnt/handbook/copy.md")).toBe("Be kind.");
    expect(asked).toHaveBeenCalledOnce();
  });

  it("changes nothing in a harness that only reads, not even in a mount", async () => {
    const { bash, run, files } = shell({ mounts }, { readOnly: true });
    await files.write("a.md", "A");
    for (const command of ["rm a.md", "echo x > /mnt/handbook/x"]) expect(await bash(command)).toMatch(/read-only/i);
    expect(await bash("cat a.md")).toBe("A");
    expect(await handbookOf(run.user).stat("x")).toBeNull();
  });
});

it.each([
  [{}, false],
  [{ approval: { write: true } }, true],
  [{ approval: { read: true } }, true],
  [{ approval: { write: true }, readOnly: true }, false],
  [{ approval: { read: true }, readOnly: true }, true],
])("with %j, whether bash needs approval is %s", (options, needsApproval) => {
  const { tools } = createHarness({ store: localStore(), extraTools: [bashTool()], ...options });
  expect(tools.at(-1)).toMatchObject({ name: "bash", needsApproval });
});

it("an app offers it over MCP, within the token's scopes and grants", async () => {
  const tenants = ({ user }) => ({ all: { workspace: user.workspace("tenant", "all") } });
  const { fetch } = service({ mcpTools: [bashTool({ mounts: tenants })] });
  async function bash(claims, command) {
    const client = new Client({ name: "test", version: "1" });
    const authProvider = { token: () => tokenFor(claims) };
    await client.connect(
      new StreamableHTTPClientTransport(new URL("/v1/sessions/s/mcp", ORIGIN), { authProvider, fetch }),
    );
    onTestFinished(() => client.close());
    return (await client.callTool({ name: "bash", arguments: { command } })).content[0].text;
  }
  await bash({ workspaces: { "tenant:all": "write" } }, "echo own > a; echo shared > /mnt/all/b");
  expect(await bash({ scopes: ["read"], workspaces: { "tenant:all": "read" } }, "cat a; rm a")).toMatch(
    /^own\n.*read-only/is,
  );
  expect(await bash({ workspaces: { "tenant:all": "read" } }, "cat /mnt/all/b")).toBe("shared\n");
  expect(await bash({}, "cat /mnt/all/b")).toContain("no grant");
});

it.each([
  ["src/agents/index.ts", false],
  ["functions/worker.ts", false],
  ["src/shell/tool.ts", true],
])("whether %s imports just-bash is %s", async (entry, expected) => {
  const options = { bundle: true, write: false, metafile: true, packages: "external", format: "esm", platform: "node" };
  const { metafile } = await build({ entryPoints: [entry], ...options });
  const imports = Object.values(metafile.inputs).flatMap((input) => input.imports.map(({ path }) => path));
  expect(imports.some((path) => path.includes("just-bash"))).toBe(expected);
});

it("the example in docs/tools.md runs", async () => {
  const [example] = await examplesIn("docs/tools.md");
  expect((await runExample(example)).printed).toBe("Bergen");
});
