import { text } from "node:stream/consumers";
import * as z from "zod";
import { parseReference, referencesIn } from "../../../contract/attachments.ts";
import { toBytes } from "../../../contract/bytes.ts";
import { messageOf } from "../../../contract/errors.ts";
import type { Branch, HistoryLog, ValueSpace } from "../../../contract/history.ts";
import { parseId } from "../../../contract/ids.ts";
import type { Limits } from "../../../contract/limits.ts";
import type { Session } from "../../../contract/store.ts";
import { inParallel } from "../../../files/parallel.ts";
import { RECORD } from "../../../layout/keys.ts";
import { segmentOf } from "../../../layout/segment.ts";
import { membersOf } from "../../../wire/json-parts.ts";
import { joinLines, readJsonl } from "../../../wire/jsonl.ts";
import { streamFrom } from "../../../wire/streams.ts";
import { growWithBranches } from "./branches.ts";
import { notAnExport, type SessionZip, type Zipped } from "./zip-file.ts";

const Description = z.object({
  id: z.string(),
  title: z.string().optional(),
  metadata: z.record(z.string(), z.unknown()).optional(),
  names: z.record(z.string(), z.string()),
});

/** What a zip's `session.json` says. */
export type Description = z.output<typeof Description>;

/** Reads one session's zip, and writes it into an empty session. */
export class Unpacking {
  readonly #file: string;
  readonly #zip: SessionZip;
  readonly #limits: Limits;
  /** A zip keeps no content types, but a reference says its attachment's. */
  readonly #types = new Map<string, string>();
  readonly #unread: Set<string>;

  constructor(file: string, zip: SessionZip, limits: Limits) {
    this.#file = file;
    this.#zip = zip;
    this.#limits = limits;
    this.#unread = new Set(zip.entries.keys());
  }

  async description(): Promise<Description> {
    const { data, error } = Description.safeParse(await this.#json(RECORD));
    if (data) return data;
    throw notAnExport(this.#file, `its ${RECORD} has no sound "${error.issues[0]?.path.join(".")}".`);
  }

  /** Returns the names in the zip that are no part of a session. */
  async into(session: Session, { title, metadata, names }: Description, onPart: () => void): Promise<string[]> {
    await session.update({ title, metadata });
    for (const [name, id] of Object.entries(names)) {
      if (name.startsWith("state/")) await session.state(id).raw.put((await this.#lines(name)).join(""));
      else await this.#log(session.history(id), name);
      onPart();
    }
    await inParallel([...this.#unread], (name) => this.#place(session, name).then(onPart));
    return [...this.#unread].filter((name) => !name.endsWith("/"));
  }

  #take(name: string): Zipped {
    const entry = this.#zip.entries.get(name);
    if (!entry) throw notAnExport(this.#file, `${name} is missing.`);
    this.#unread.delete(name);
    return entry;
  }

  async #text(name: string): Promise<string> {
    const json = await text(this.#take(name).pieces());
    try {
      JSON.parse(json);
    } catch (error) {
      throw notAnExport(this.#file, `${name}: ${messageOf(error)}`);
    }
    this.#noteTypes(json);
    return json;
  }

  async #json<T>(name: string): Promise<T> {
    return JSON.parse(await this.#text(name));
  }

  #noteTypes(json: string): void {
    for (const { path, contentType } of referencesIn(json).flatMap((each) => parseReference(each) ?? []))
      if (contentType !== "application/octet-stream") this.#types.set(path, contentType);
  }

  async *#batches(name: string): AsyncGenerator<string[]> {
    for await (const batch of readJsonl(streamFrom(this.#take(name).pieces()), this.#limits, name)) {
      for (const line of batch) this.#noteTypes(line);
      yield batch;
    }
  }

  async *#jsonl(name: string): AsyncGenerator<Uint8Array> {
    for await (const batch of this.#batches(name)) yield toBytes(joinLines(batch));
  }

  async #lines(name: string): Promise<string[]> {
    const batches: string[][] = [];
    for await (const batch of this.#batches(name)) batches.push(batch);
    return batches.flat();
  }

  async #log(log: HistoryLog<unknown>, name: string): Promise<void> {
    const segment = name.replace(/^history\/|\.jsonl$/g, "");
    const [index, values] = [`branches/${segment}/index.json`, `values/${segment}.json`];
    if (this.#zip.entries.has(index)) {
      const entriesOf = ({ id }: Branch): Promise<string[]> =>
        this.#lines(`branches/${segment}/${segmentOf(parseId(id, "branch"))}.jsonl`);
      await growWithBranches(log, await this.#lines(name), await this.#json(index), entriesOf);
    } else await log.import(streamFrom(this.#jsonl(name)));
    for (const { key, text: value } of this.#zip.entries.has(values) ? membersOf(await this.#text(values)) : []) {
      const [space, ...rest] = String(key).split(":");
      await log.raw.commit({ space: space as ValueSpace, values: { [rest.join(":")]: { value } } });
    }
  }

  async #place(session: Session, name: string): Promise<void> {
    const [, part, path] = /^(files|notes|attachments)\/(.+)$/s.exec(name) ?? [];
    if (!path) return;
    const { size, isExecutable, pieces } = this.#take(name);
    const files = part === "attachments" ? undefined : part === "notes" ? session.notes : session.files;
    if (path.endsWith("/")) return files?.createDirectory(path);
    const contentType = files ? undefined : this.#types.get(path);
    await (files ?? session.attachments.raw).write(path, streamFrom(pieces()), { size, contentType, ifAbsent: true });
    if (isExecutable) await files?.setExecutable(path, true);
  }
}
