import type { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { problemResponse, publicError } from "../../functions/http/problem.ts";
import type { Bucket, ListRequest, ObjectHead, StoredObject } from "../bucket/bucket.ts";
import { createTransport } from "../client/transport.ts";
import { HaversackError } from "../contract/errors.ts";
import type { LocalServer } from "./local.ts";

// No other process can open a folder that a server holds, so a backup reads it through that server.

const OBJECTS_PATH = "/upkeep/objects/";
const HEAD_HEADER = "Haversack-Object";

/** The server's side of `servedBucket`. It takes the folder's key: no API token reaches beyond its tenant. */
export function serveObjects(app: Hono<{ Bindings: object }>, bucket: Bucket, key: string): void {
  const calls = {
    identity: async () => Response.json(bucket.identity),
    list: async (request: ListRequest) => Response.json(await bucket.list(request)),
    head: async (name: string) => Response.json(await bucket.head(name)),
    async get(name: string) {
      const object = await bucket.get(name);
      const headers = { [HEAD_HEADER]: encodeURIComponent(JSON.stringify(object)) };
      return new Response(object?.stream(), { headers });
    },
  };
  for (const [name, call] of Object.entries(calls)) {
    app.post(OBJECTS_PATH + name, bearerAuth({ token: key }), async ({ req }) =>
      call((await req.json()) as never).catch((error: unknown) => problemResponse(publicError(error))),
    );
  }
}

function objectIn(response: Response): StoredObject | null {
  const head: ObjectHead | null = JSON.parse(decodeURIComponent(response.headers.get(HEAD_HEADER) ?? ""));
  const bytes: StoredObject["bytes"] = async () => new Uint8Array(await response.arrayBuffer());
  return head && { ...head, stream: () => response.body ?? new Blob().stream(), bytes };
}

async function refuse(): Promise<never> {
  throw new HaversackError("not_supported", "A folder that a server holds can only be read, in whole objects.");
}

/** The folder that a server holds, for reading whole objects. */
export async function servedBucket({ url, key }: LocalServer): Promise<Bucket> {
  const transport = createTransport({ url, token: key }).withPath(OBJECTS_PATH);
  const terms = { method: "POST", repeat: "safe" } as const;
  const call = <T>(path: string, json: unknown): Promise<T> => transport.json({ ...terms, path, json });
  const get = (json: string): Promise<StoredObject | null> => transport.send({ ...terms, path: "get", json }, objectIn);
  return {
    identity: await call("identity", {}),
    throttlesKeys: false,
    list: (request) => call("list", request),
    head: (name) => call("head", name),
    get: (name, range) => (range ? refuse() : get(name)),
    async getIfChanged(name, etag) {
      return (await call<ObjectHead | null>("head", name))?.etag === etag ? "unchanged" : get(name);
    },
    ...{
      put: refuse,
      delete: refuse,
      startUpload: refuse,
      putPart: refuse,
      completeUpload: refuse,
      abortUpload: refuse,
    },
  };
}
