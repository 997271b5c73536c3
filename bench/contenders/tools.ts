import { execFile } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createHarness } from "../../src/agents/index.ts";
import { fromJsonl, pathsIn, toJsonl } from "../inputs.ts";
import type { Rig } from "../rig/rig.ts";
import { CLI, TENANT, tokenOf, variablesFor } from "../rig/servers.ts";
import type { Calls, Contender } from "./contender.ts";
import { haversack, type Interface, idsOf, inProcess } from "./haversack.ts";

type CallTool = (name: string, input: object) => Promise<string>;

const CUT = /\n\[Cut here\. To go on, repeat the call with (\{.*\})\.\]$/;

/** The agent tools, used as a model would: a result that is cut is followed to its end. */
function toolCalls(call: CallTool): Partial<Calls> {
  async function whole(name: string, input: object, separator = "\n"): Promise<string> {
    const text = await call(name, input);
    const more = CUT.exec(text)?.[1];
    if (!more) return text;
    return text.replace(CUT, separator) + (await whole(name, { ...input, ...JSON.parse(more) }, separator));
  }
  const rowsOf = (text: string): { sessionId: string }[] => fromJsonl(`${text.match(/^\{.*/gm)?.join("\n")}\n`) as [];
  return {
    find: async (query) => rowsOf(await whole("session_search", { query })).length,
    read: (file_name) => whole("file_access_read", { file_name }, ""),
    write: (file_name, content) => call("file_access_write", { file_name, content }),
    list: async (directory) => pathsIn(await whole("file_access_ls", { directory })),
    edit: (file_name, old_string, new_string) => call("file_access_replace", { file_name, old_string, new_string }),
    remove: (file_name) => call("file_access_delete", { file_name }),
    search: async (regex_pattern) => pathsIn(await whole("file_access_grep", { regex_pattern })),
    link: async (file_name) => (await call("file_download_link", { file_name })).split("\n")[0] ?? "",
    newest: async () => rowsOf(await call("session_list", {})).map(({ sessionId }) => sessionId),
  };
}

/** The tools that every framework's adapter hands to its model. */
export const harnessTools: Interface = (store, id) => {
  const harness = createHarness({ store });
  return toolCalls(async (name, input) => {
    const result = await harness.tools.find((tool) => tool.name === name)?.call(harness.open(idsOf(id)), input);
    if (!result || result.error) throw new Error(result?.text);
    return result.text;
  });
};

/** The official client on the Worker. It connects at a session's first call, and stays connected. */
function mcp(url: string): Interface {
  const clients = new Map<string, Client>();
  async function connect(id: string): Promise<Client> {
    const client = new Client({ name: "bench", version: "1" });
    const requestInit = { headers: { Authorization: `Bearer ${await tokenOf(id)}` } };
    await client.connect(new StreamableHTTPClientTransport(new URL(`/v1/sessions/${id}/mcp`, url), { requestInit }));
    clients.set(id, client);
    return client;
  }
  return (_, id) =>
    toolCalls(async (name, input) => {
      const result = await (clients.get(id) ?? (await connect(id))).callTool({ name, arguments: { ...input } });
      const text = result.content.map((part) => (part.type === "text" ? part.text : "")).join("");
      if (result.isError) throw new Error(text);
      return text;
    });
}

/** Each call is a process of its own, straight on the bucket, so it is always cold and includes Node's start. */
function cli(rig: Rig): Interface {
  const folder = mkdtempSync(join(tmpdir(), "haversack-bench-"));
  process.once("exit", () => rmSync(folder, { recursive: true }));
  return (_, id) => {
    const env = {
      ...variablesFor(rig.through(0)),
      HAVERSACK_TENANT: TENANT,
      HAVERSACK_USER: id,
      HAVERSACK_PUBLIC_URL: rig.node.url,
    };
    async function run(...args: string[]): Promise<Buffer> {
      const options = { env, cwd: folder, encoding: "buffer", maxBuffer: 2 ** 30 } as const;
      return (await promisify(execFile)(process.execPath, [CLI, ...args], options)).stdout;
    }
    const text = async (...args: string[]): Promise<string> => String(await run(...args));
    const json = async <T>(...args: string[]): Promise<T[]> => fromJsonl(await text(...args, "--json")) as T[];
    const saved = (name: string, content: string): Promise<string> =>
      writeFile(join(folder, name), content).then(() => name);
    return {
      // Only a service can make a share.
      command: (...args) => text(...args, ...(args[0] === "share" ? ["--url", rig.node.url] : [])),
      load: async () => fromJsonl(await text("history", id)),
      last: async (count) => fromJsonl(await text("history", id, "--last", String(count))),
      read: (path) => text("cat", id, path),
      write: async (path, content) => run("put", id, await saved("file", content), path),
      list: async (path) => (await json<{ name: string }>("ls", id, path)).map(({ name }) => `${path}/${name}`),
      remove: (path) => run("rm", id, path),
      search: async (word) => pathsIn(await text("grep", id, "-i", word)),
      link: async (path) => (await text("link", id, path, "--url", rig.node.url)).split("\n")[0] ?? "",
      newest: async () => (await json<{ id: string }>("sessions", "--limit", "50")).map((session) => session.id),
      import: async (entries) => run("import", await saved("log.jsonl", toJsonl(entries)), "--session", id),
      zip: () => run("export", id, "-"),
      delete: () => run("rm", id, "--session"),
    };
  };
}

export const commandLine = (rig: Rig): Contender => haversack("CLI", inProcess(rig), cli(rig));

export const tools = (rig: Rig): Contender[] => [
  haversack("MCP via Worker", inProcess(rig), mcp(rig.worker.url)),
  commandLine(rig),
];
