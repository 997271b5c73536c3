// Ours, not anyone's product: the plain ways to do each job on the AWS SDK, each with the caching that it allows.
import { setTimeout as sleep } from "node:timers/promises";
import {
  GetObjectCommand,
  HeadObjectCommand,
  PutObjectCommand,
  paginateListObjectsV2,
  type S3ServiceException,
} from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import { fromJsonl, toJsonl } from "../inputs.ts";
import type { Rig, S3 } from "../rig/rig.ts";
import type { Calls, Contender } from "./contender.ts";
import { inTurn, rival, sdkFor } from "./rival.ts";

const AT_ONCE = 50;
const END_OF_TIME = 9e15;

interface Stored {
  body: string;
  etag?: string;
}

interface Folder {
  get(name: string, unlessEtag?: string): Promise<Stored>;
  put(name: string, body: string, condition?: { IfMatch?: string; IfNoneMatch?: string }): Promise<Stored>;
  size(name: string): Promise<number | undefined>;
  names(under?: string, pageSize?: number): AsyncGenerator<string[]>;
}

function folderOf(s3: S3, prefix: string): Folder {
  const client = sdkFor(s3);
  const at = (name: string): { Bucket: string; Key: string } => ({ Bucket: s3.bucket, Key: prefix + name });
  return {
    async get(name, IfNoneMatch) {
      const { Body, ETag } = await client.send(new GetObjectCommand({ ...at(name), IfNoneMatch }));
      return { body: (await Body?.transformToString()) ?? "", etag: ETag };
    },
    async put(name, body, condition) {
      return { body, etag: (await client.send(new PutObjectCommand({ ...at(name), Body: body, ...condition }))).ETag };
    },
    size: async (name) => (await client.send(new HeadObjectCommand(at(name)))).ContentLength,
    async *names(under = "", pageSize = 1000) {
      for await (const page of paginateListObjectsV2(
        { client, pageSize },
        { Bucket: s3.bucket, Prefix: prefix + under },
      ))
        yield (page.Contents ?? []).map(({ Key = "" }) => Key.slice(prefix.length));
    },
  };
}

/** Runs `otherwise` if the store answers one of these statuses. */
const onStatus =
  <T>(statuses: number[], otherwise: () => T) =>
  (error: S3ServiceException): T => {
    if (statuses.includes(error.$metadata?.httpStatusCode ?? 0)) return otherwise();
    throw error;
  };

let lastTime = 0;

/** Keys go by the writer's clock, newest first, so the end of the log is the start of a listing. */
function objectPerAppend(s3: S3, id: string): Partial<Calls> {
  const folder = folderOf(s3, `per-append/${id}/`);
  const fetchAll = (names: string[]): Promise<string[]> =>
    pLimit(AT_ONCE).map(names, async (name) => (await folder.get(name)).body);
  let known = { newest: "", jsonl: "" };
  return {
    async load() {
      const names: string[] = [];
      for await (const page of folder.names("", known.newest ? 10 : 1000)) {
        const seen = page.indexOf(known.newest);
        names.push(...(seen < 0 ? page : page.slice(0, seen)));
        if (seen >= 0) break;
      }
      known = { newest: names[0] ?? known.newest, jsonl: known.jsonl + (await fetchAll(names)).reverse().join("") };
      return fromJsonl(known.jsonl);
    },
    async last(count) {
      const { value: names } = await folder.names("", count).next();
      return fromJsonl((await fetchAll(names)).reverse().join(""));
    },
    append: (entries) =>
      pLimit(AT_ONCE).map(entries, (entry) => {
        lastTime = Math.max(lastTime + 1, Date.now() * 1000);
        return folder.put(String(END_OF_TIME - lastTime), toJsonl([entry]));
      }),
  };
}

/** The whole log is one object. An instance keeps its copy, and asks only whether it has changed. */
function objectWithIfMatch(s3: S3, id: string): Partial<Calls> {
  const folder = folderOf(s3, `if-match/${id}/`);
  let known: Stored | undefined;
  async function refresh(): Promise<Stored> {
    known = await folder.get("log", known?.etag).catch(onStatus([304, 404], () => known ?? { body: "" }));
    return known;
  }
  return {
    load: async () => fromJsonl((await refresh()).body),
    last: async (count) => fromJsonl((await refresh()).body, count),
    append: inTurn(async (entries) => {
      for (let base = known ?? (await refresh()), losses = 0; ; base = await refresh()) {
        const condition = base.etag ? { IfMatch: base.etag } : { IfNoneMatch: "*" };
        known = await folder
          .put("log", base.body + toJsonl(entries), condition)
          .catch(onStatus([409, 412], () => base));
        if (known !== base) return;
        await sleep(Math.random() * Math.min(20 * 2 ** losses++, 1000));
      }
    }),
  };
}

/** No checks and no bookkeeping: the floor for each call. A search fetches the files 50 at a time. */
function bareCalls(s3: S3, id: string): Partial<Calls> {
  const folder = folderOf(s3, `bare/${id}/`);
  async function list(under: string): Promise<string[]> {
    const names: string[] = [];
    for await (const page of folder.names(under)) names.push(...page);
    return names;
  }
  return {
    read: async (path) => (await folder.get(path)).body,
    write: folder.put,
    stat: folder.size,
    list: (directory) => list(`${directory}/`),
    async edit(path, oldText, newText) {
      const { body, etag } = await folder.get(path);
      await folder.put(path, body.replace(oldText, newText), { IfMatch: etag });
    },
    async search(word) {
      const [names, pattern] = [await list(""), new RegExp(word, "i")];
      const holds = await pLimit(AT_ONCE).map(names, async (name) => pattern.test((await folder.get(name)).body));
      return names.filter((_, index) => holds[index]);
    },
  };
}

export const baselines = (rig: Rig): Contender[] => [
  rival("Object per append", rig, objectPerAppend),
  rival("One object, If-Match", rig, objectWithIfMatch),
  rival("Bare calls", rig, bareCalls),
];
