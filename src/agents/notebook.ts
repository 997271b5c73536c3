import type { Progress } from "../contract/calls.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import type { ListOptions, Workspace } from "../contract/files.ts";
import type { Clock } from "../wire/clock.ts";
import { untilUncontended } from "./contention.ts";

/** All descriptions are in this one file beside the notes, so that the index costs one round trip. */
export const DESCRIPTIONS = ".descriptions.json";

const INDEX_NOTES = 50;

async function readDescriptions(notes: Workspace): Promise<{ byName: Map<string, string>; version?: string }> {
  const file = await notes.read(DESCRIPTIONS);
  const text = (await file?.text()) ?? "[]";
  try {
    return { byName: new Map(JSON.parse(text)), version: file?.version };
  } catch (cause) {
    const message = `The notebook's ${DESCRIPTIONS} is not JSON [name, description] pairs. Mend or delete it.`;
    throw new HaversackError("damaged", message, {}, { cause });
  }
}

/** Sets a note's description, or removes it if empty. Compare-and-swap keeps what other replicas set meanwhile. */
export function describeNote(clock: Clock, notes: Workspace, name: string, description: string): Promise<void> {
  return untilUncontended(clock, "the notebook's descriptions", async () => {
    const { byName, version } = await readDescriptions(notes);
    if ((byName.get(name) ?? "") === description) return;
    if (description) byName.set(name, description);
    else byName.delete(name);
    await notes.write(DESCRIPTIONS, JSON.stringify([...byName]), version ? { ifVersion: version } : { ifAbsent: true });
  });
}

/** A page of notes, a row each. Descriptions are quoted, so that one cannot pass for a row or an instruction. */
export async function listNotes(notes: Workspace, options: ListOptions): Promise<Progress & { rows: string[] }> {
  const [page, { byName }] = await Promise.all([notes.list("", options), readDescriptions(notes)]);
  const rows = (page?.entries ?? [])
    .filter(({ name, type, invalid }) => type === "file" && !invalid && name !== DESCRIPTIONS)
    .map(({ name }) => (byName.has(name) ? `${name}: ${JSON.stringify(byName.get(name))}` : name));
  return { rows, cursor: page?.cursor };
}

/** What the model is told of its notebook at the start of a run. Damage there must not stop every run. */
export const notebookIndex = (notes: Workspace): Promise<string> =>
  readIndex(notes).catch((error: unknown) => {
    if (!hasCode(error, "damaged")) throw error;
    return `Your notes cannot be listed. ${error.message}`;
  });

async function readIndex(notes: Workspace): Promise<string> {
  const { rows, cursor } = await listNotes(notes, { limit: INDEX_NOTES + 2 });
  if (!rows.length && !cursor) return "Your notebook is empty.";
  const index = rows.slice(0, INDEX_NOTES).map((row) => `- ${row}`);
  if (cursor || rows.length > INDEX_NOTES) index.push("There are more; file_memory_ls lists them all.");
  return ["Your notebook holds these notes:", ...index].join("\n");
}
