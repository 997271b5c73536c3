import type { Hono } from "hono";
import { bearerAuth } from "hono/bearer-auth";
import { problemResponse, publicError } from "../../functions/http/problem.ts";
import { sweepsIn } from "../../functions/settings.ts";
import { createTransport } from "../client/transport.ts";
import type { SweepReport } from "../operations/sweep/report.ts";
import { type SweepOptions, sweep } from "../operations/sweep/sweep.ts";
import { examine, type Findings } from "./examine.ts";
import type { LocalServer } from "./local.ts";
import { findStorage } from "./storage.ts";

/** Where a server that holds a folder takes these calls, since no other process can open it. */
const UPKEEP_PATH = "/upkeep/";

/** What an operator does to a whole bucket. */
export interface Upkeep {
  name(): Promise<string>;
  sweep(step: Pick<SweepOptions, "dryRun" | "cursor" | "shard" | "auditCalls">): Promise<SweepReport>;
  examine(): Promise<Findings>;
}

export function upkeepOf(options: SweepOptions): Upkeep {
  return {
    name: async () => options.bucket.identity.replace(/\/+$/, ""),
    sweep: ({ dryRun, cursor, shard, auditCalls }) => sweep({ ...options, dryRun, cursor, shard, auditCalls }),
    examine: () => examine(options.bucket),
  };
}

function upkeepAt({ url, key }: LocalServer): Upkeep {
  const transport = createTransport({ url, token: key }).withPath(UPKEEP_PATH);
  const call = <T>(path: keyof Upkeep, json = {}): Promise<T> => transport.json({ method: "POST", path, json });
  return { name: () => call("name"), sweep: (step) => call("sweep", step), examine: () => call("examine") };
}

/** The server's side of `upkeepAt`. No API token will do, since none reaches beyond its tenant. */
export function serveUpkeep(app: Hono<{ Bindings: object }>, upkeep: Upkeep, key: string): void {
  for (const [name, call] of Object.entries(upkeep)) {
    app.post(UPKEEP_PATH + name, bearerAuth({ token: key }), async ({ req }) =>
      call(await req.json()).then(Response.json, (error: unknown) => problemResponse(publicError(error))),
    );
  }
}

/** One for each of the deployment's buckets. */
export async function findUpkeep(folder: string): Promise<Upkeep[]> {
  const { server, disk } = await findStorage(folder, "or set S3_BUCKET (for R2, with its S3_ENDPOINT)");
  return server ? [upkeepAt(server)] : (await sweepsIn(process.env, disk)).map(upkeepOf);
}
