import { randomUUID } from "node:crypto";
import { lstatSync, mkdirSync, readdirSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { HaversackError } from "../contract/errors.ts";
import { DIRECTORY, type SyncedFile, type Tree } from "./types.ts";

/** At the top of a synced folder. It holds the record, and downloads that are under way. */
export const OWN_FOLDER = ".haversack-sync";

const RECORD = "record.json";

/** A download that has not grown for so long belongs to a sync that was killed. */
const ABANDONED_MS = 3600_000;

const File = z.object({
  version: z.string(),
  hash: z.string(),
  executable: z.object({ bucket: z.boolean(), folder: z.boolean() }),
  stamp: z.string().optional(),
});

const Stored = z.object({
  format: z.literal(1),
  id: z.string(),
  createdAt: z.string().optional(),
  entries: z.array(z.tuple([z.string(), z.union([z.literal(DIRECTORY), File])])),
});

/** What the two sides last agreed on. One that is missing, torn or another session's is empty, and so deletes nothing. */
export class SyncRecord {
  readonly tree: Tree<SyncedFile> = new Map();
  /** Of the session that it was made with, if that is known. */
  createdAt?: string;
  readonly #folder: string;
  readonly #id: string;
  #text = "";
  #isAnothers = false;

  constructor(root: string, id: string) {
    this.#folder = join(root, OWN_FOLDER);
    this.#id = id;
    const found = lstatSync(this.#folder, { throwIfNoEntry: false });
    if (found && !found.isDirectory()) {
      throw new HaversackError("invalid_path", `${this.#folder} must be a folder, since it holds the sync's record.`);
    }
    try {
      this.#text = readFileSync(join(this.#folder, RECORD), "utf8");
      const stored = Stored.parse(JSON.parse(this.#text));
      this.#isAnothers = stored.id !== id;
      if (this.#isAnothers) return;
      this.createdAt = stored.createdAt;
      this.tree = new Map(stored.entries);
    } catch {}
  }

  forget(): void {
    this.tree.clear();
    this.createdAt = undefined;
  }

  /** Makes the folder, and clears away what a killed sync left in it. */
  prepare(): void {
    if (mkdirSync(this.#folder, { recursive: true })) writeFileSync(join(this.#folder, ".gitignore"), "*\n");
    for (const name of readdirSync(this.#folder).filter((each) => each.endsWith(".draft"))) {
      const draft = join(this.#folder, name);
      const modifiedAt = lstatSync(draft, { throwIfNoEntry: false })?.mtimeMs ?? 0;
      if (Date.now() - modifiedAt > ABANDONED_MS) rmSync(draft, { force: true });
    }
  }

  newDraft(): string {
    return join(this.#folder, `${randomUUID()}.draft`);
  }

  save(): void {
    const text = JSON.stringify({ format: 1, id: this.#id, createdAt: this.createdAt, entries: [...this.tree] });
    // A pull from a mistyped id has changed nothing, so the other session's record still holds.
    if (text === this.#text || (this.#isAnothers && this.tree.size === 0)) return;
    const draft = this.newDraft();
    writeFileSync(draft, text);
    renameSync(draft, join(this.#folder, RECORD));
    this.#text = text;
  }
}
