import { createWorkspaceTools, FileNotFoundError, WORKSPACE_TOOLS, Workspace } from "@mastra/core/workspace";
import { S3Filesystem } from "@mastra/s3";
import { type Agent, SessionManager, SNAPSHOT_SCHEMA_VERSION, type Snapshot } from "@strands-agents/sdk";
import { S3Storage } from "@strands-agents/sdk/storage";
import { toBytes, toText } from "../../src/contract/bytes.ts";
import { fromJsonl, pathsIn, toJsonl } from "../inputs.ts";
import type { Rig, S3 } from "../rig/rig.ts";
import type { Calls, Contender } from "./contender.ts";
import { inTurn, perEndpoint, rival, sdkFor } from "./rival.ts";

/** `SessionManager` on `S3Storage`. The agent is a plain list, which spares Strands turning entries into its classes. */
function strands(s3: S3, id: string): Partial<Calls> {
  const s3Client = sdkFor(s3);
  const manager = new SessionManager({ sessionId: id, storage: new S3Storage(s3.bucket, { s3Client }) });
  const files = new S3Storage(s3.bucket, { s3Client, prefix: `strands/${id}` });
  let messages: unknown[] | undefined;
  const about = { scope: "agent", schemaVersion: SNAPSHOT_SCHEMA_VERSION, createdAt: new Date(), appData: {} };
  const target = {
    id: "agent",
    messages,
    takeSnapshot: () => ({ ...about, data: { messages } }),
    loadSnapshot({ data }: Snapshot): void {
      messages = data.messages as unknown[];
    },
  } as unknown as Agent;

  const load = async (): Promise<unknown[]> => ((await manager.restoreSnapshot({ target })) && messages) || [];
  const read = async (path: string): Promise<string> => toText((await files.read(path)) ?? new Uint8Array());
  const write = (path: string, content: string): Promise<void> => files.write(path, toBytes(content));
  return {
    load,
    last: async (count) => (await load()).slice(-count),
    // An agent restores its session once, and from then on only saves it.
    append: inTurn(async (entries) => {
      messages = [...(messages ?? (await load())), ...entries];
      await manager.saveSnapshot({ target, isLatest: true });
    }),
    read,
    write,
    list: (directory) => files.list(`${directory}/`),
    edit: async (path, oldText, newText) => write(path, (await read(path)).replace(oldText, newText)),
    search: async (word) => (await files.search(word)).map(({ key }) => key),
  };
}

const mastraFor = perEndpoint((s3) => {
  const filesystem = new S3Filesystem({ ...s3, prefix: "mastra" });
  return { filesystem, tools: createWorkspaceTools(new Workspace({ filesystem })) };
});

/** `S3Filesystem`, with the workspace's own grep tool. Its history is a JSONL file, written by `appendFile`. */
function mastra(s3: S3, id: string): Partial<Calls> {
  const { filesystem, tools } = mastraFor(s3);
  const read = async (path: string): Promise<string> =>
    String(await filesystem.readFile(`${id}/${path}`, { encoding: "utf-8" }));
  const write = (path: string, content: string): Promise<void> => filesystem.writeFile(`${id}/${path}`, content);
  const log = (): Promise<string> =>
    read("history.jsonl").catch((error) => (error instanceof FileNotFoundError ? "" : Promise.reject(error)));
  return {
    load: async () => fromJsonl(await log()),
    last: async (count) => fromJsonl(await log(), count),
    append: inTurn((entries) => filesystem.appendFile(`${id}/history.jsonl`, toJsonl(entries))),
    read,
    write,
    stat: async (path) => (await filesystem.stat(`${id}/${path}`)).size,
    list: async (directory) =>
      (await filesystem.readdir(`${id}/${directory}`)).map(({ name }) => `${directory}/${name}`),
    edit: async (path, oldText, newText) => write(path, (await read(path)).replace(oldText, newText)),
    async search(pattern) {
      const grep = (await tools)[WORKSPACE_TOOLS.FILESYSTEM.GREP];
      return pathsIn(await grep.execute({ pattern, path: id, caseSensitive: false }, {}));
    },
  };
}

export const peers = (rig: Rig): Contender[] => [rival("Strands", rig, strands), rival("Mastra", rig, mastra)];
