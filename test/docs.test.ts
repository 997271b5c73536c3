import { existsSync, globSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { expect, it } from "vitest";
import { bucketSuite } from "../src/bucket/suite/index.ts";
import { examplesIn, runExample } from "./support/examples.ts";

const standIns = { "@openai/agents": "./test/agents/scripted-openai.ts" };

const TOKEN = `import { signToken as sign } from "haversack/auth";
  const { HAVERSACK_URL, HAVERSACK_SECRET: secret } = process.env;
  const token = await sign({ secret, tenant: "acme", user: "u1" });`;

const USER = `${TOKEN} import { createClient } from "haversack/client"; const user = createClient({ url: HAVERSACK_URL, token });`;

const HOST = `import { memoryBucket } from "haversack"; import { Hono } from "hono";
  const bucket = memoryBucket();
  const app = new Hono().use((context, next) => (context.set("account", { org: "acme", id: "u1" }), next()));`;

// Each page's examples run as one program, between what the page takes for granted and a look at the result.
it.each([
  { page: "README.md", prints: /^1 out\/report.md$/ },
  {
    page: "docs/history.md",
    after:
      "console.log((await history.read()).entries.map(({ id }) => id), inOne.matches.length, inAll.matches[0].session);",
    prints: /^{ step: 2 } \[ 'agent' \]\n\[ 'u1', 'a2', 'u2' \] 1 trip$/,
  },
  {
    page: "docs/sessions.md",
    after: "console.log(report.finished, await tenant.users());",
    prints: /^\[ 'Summer trip' \]\ntrue\n\[ 'u1' \] .*\ntrue { users: \[\] }$/,
  },
  { page: "docs/search.md", prints: /^Winter trip m1 2$/ },
  {
    page: "docs/files.md",
    before: `${USER} const blob = new Blob([new Uint8Array(9e6)]);`,
    after:
      'console.log(results.length, await (await fetch(url)).text() === text, (await files.stat("video.mp4")).size, markdown);',
    prints: /1 true 9000000 Sales rose: !\[Q1\]\(http:.*q1.png\)$/,
  },
  {
    page: "docs/versions.md",
    before: USER,
    after: "console.log(changes.map(({ kind }) => kind).join(), restored.join(), conflicts.length, undone);",
    prints: /^added,modified notes.md,plan.md 0 Budget: 100$/,
  },
  {
    page: "docs/sharing.md",
    before: USER,
    after: "console.log(entries.map((entry) => entry.id), shares.length, (await fetch(url)).status);",
    prints: /^\[ 'q1', 'a1' \] 1 403$/,
  },
  {
    page: "docs/attachments.md",
    before: `${USER} const file = new File(["oslo"], "q1.csv", { type: "text/csv" });`,
    after: "console.log(part.url, await (await fetch(url)).text());",
    prints: /^1\nattachment:\w{32}\/q1.csv\S+ oslo$/,
  },
  { page: "docs/http.md", before: TOKEN, after: "console.log(entries[0].content);", prints: /^Hello$/ },
  {
    page: "docs/security.md",
    before:
      'import { memoryBucket } from "haversack"; const [bucket, secret] = [memoryBucket(), process.env.HAVERSACK_SECRET];',
    after: `const headers = { Authorization: "Bearer " + token };
      console.log((await fetch(process.env.HAVERSACK_URL + "/v1/workspaces/tenant/handbook/directories", { headers })).status);
      console.log((await store.user({ tenant: "t", user: "u" }).session("s").files.link("a")).url);`,
    prints: /^200\nhttps:\/\/storage.example.com\/v1\/links\//,
  },
  {
    page: "docs/deploy.md",
    before: HOST,
    after: 'console.log(await (await app.request("/storage/v1/sessions")).text());',
    prints: /{"sessions":\[\]}$/,
  },
  {
    page: "docs/tenants.md",
    before: `import { createStore as open, memoryBucket } from "haversack"; const bucket = memoryBucket();
      await open({ bucket }).user({ tenant: "acme", user: "ann" }).session("s").files.write("a", "a");`,
    after: "console.log(tenants, bytes > 0, typeof asOf, JSON.stringify(await tenant.policy()));",
    prints:
      /^\[ 'acme' \] true string {"quotaBytes":10000000000,"overQuota":false,"suspended":false,"revokedUsers":1}$/,
  },
  { page: "docs/tracing.md", prints: /^\[ ('bucket get',? )+\]$/ },
  { page: "docs/buckets.md", after: "console.log(bucket.identity);", prints: /127.0.0.1:9000.*agents/ },
  {
    page: "docs/backends.md",
    after: `import { createStore } from "haversack";
      const history = createStore({ bucket }).user({ tenant: "t", user: "u" }).session("s").history();
      await history.append(["kept"]);
      console.log((await history.read()).entries);`,
    prints: new RegExp(`^(?=.*'kept').* pass ${bucketSuite.length}\\n. fail 0\\n`, "s"),
  },
])("the examples in $page run", async ({ page, before = "", after = "", prints }) => {
  const code = (await examplesIn(page)).join("\n").replace('"http://127.0.0.1:8787"', "HAVERSACK_URL");
  expect((await runExample(`${before}\n${code}\n${after}`)).printed).toMatch(prints);
});

it.each([
  ["agents", "Wrote plan.md (14 bytes).", "trip", "plan.md"],
  ["mcp", "Wrote q1.md (3 bytes).", "report", "q1.md"],
  ["openai-agents", "It is in plan.md.", "oslo", "plan.md"],
])("the example in docs/%s.md writes its file", async (page, output, session, file) => {
  const [example] = await examplesIn(`docs/${page}.md`);
  const { printed, user } = await runExample(example, { standIns });
  expect(printed).toBe(output);
  expect(await user.session(session).files.stat(file)).not.toBeNull();
});

it("the approval example in docs/openai-agents.md resumes the run", async () => {
  const [first, approval] = await examplesIn("docs/openai-agents.md");
  const gated = first.replace("{ store }", "{ store, approval: { write: true } }").replace("run }", "run, RunState }");
  const { printed, user } = await runExample(gated + approval, { standIns });
  expect(printed).toBe("undefined");
  expect(await user.session("oslo").files.stat("plan.md")).not.toBeNull();
});

it("every link between pages leads to a file, and to a heading in it", async () => {
  const pages = globSync(["*.md", "docs/**/*.md"]);
  const anchorOf = (heading: string) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .trim()
      .replaceAll(" ", "-");
  const broken = [];
  for (const page of pages) {
    const prose = (await readFile(page, "utf8")).replace(/```.*?```|`.*?`/gs, "code");
    for (const [link, file, anchor] of prose.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)) {
      const target = file ? join(dirname(page), file) : page;
      const headings = anchor && existsSync(target) ? (await readFile(target, "utf8")).match(/^#+ .*/gm) : [];
      if (!existsSync(target) || (anchor && !headings?.map(anchorOf).includes(anchor))) broken.push(`${page}: ${link}`);
    }
  }
  expect(broken).toEqual([]);
});
