import assert from "node:assert";
import { overlaps, type Span } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { fill, marksIn, objectsUnder, operationsOf, reachOf, recordsOf, textOf } from "./past.ts";
import { SOURCE } from "./scenario.ts";

/** A fork or a zip, and the time in which it was made. */
export interface Copy extends Span {
  name: string;
  files: Map<string, string>;
  /** Its log's text, and which life of the source it claims to be of. A directory's zip has neither. */
  session?: { log: string; isOfLife(record): boolean };
}

function checkFiles(world: World, copy: Copy, span: Span) {
  const stored = objectsUnder(world, `${SOURCE}files/`)
    .map((object) => ({ ...object, path: object.key.split("/files/")[1], mark: marksIn(textOf(object))[0] }))
    .filter(({ mark }) => mark);
  for (const [path, versions] of Map.groupBy(stored, ({ path }) => path))
    assert(copy.files.has(path) || !fill(versions, span), `${copy.name} lacks the file ${path}.`);
  const contents = [...copy.files.values()];
  for (const [mark, places] of Map.groupBy(stored, ({ mark }) => mark))
    assert(
      contents.includes(mark) || !fill(places, span),
      `${copy.name} lacks ${mark}, which was always at some path.`,
    );
  for (const [path, text] of copy.files) {
    const wasThere = stored.some((file) => file.path === path && file.mark === text && overlaps(file, copy));
    assert(wasThere, `${copy.name} has ${text} at ${path}, where the source did not have it meanwhile.`);
  }
}

function checkLog(world: World, copy: Copy) {
  const texts = marksIn(copy.session.log).filter((mark) => mark.startsWith("text-"));
  assert.equal(new Set(texts).size, texts.length, `${copy.name} has an entry twice.`);
  const redactions = operationsOf(world, "redact");
  const deletes = operationsOf(world, "deleteSource").map(reachOf);
  for (const append of operationsOf(world, "append")) {
    const [text, stored] = [`text-${append.id}`, reachOf(append)];
    const removals = redactions.filter(({ request }) => request.entry?.text === text).map(reachOf);
    const isGone = removals.some(({ until }) => until < copy.from);
    assert(!(isGone && texts.includes(text)), `${copy.name} has ${text}, which was redacted before it began.`);
    const stands =
      stored.until < copy.from &&
      removals.every(({ from }) => from > copy.until) &&
      deletes.every((removal) => removal.until < stored.from || removal.from > copy.from);
    assert(!stands || texts.includes(text), `${copy.name} lacks the entry ${text}.`);
  }
}

/** A copy has all that its source had throughout, and nothing that the source did not have at some moment of it. */
export function checkCopy(world: World, copy: Copy) {
  if (!copy.session) return checkFiles(world, copy, copy);
  const life = recordsOf(world, SOURCE).filter((record) => record.status === "active" && copy.session.isOfLife(record));
  // What the session had until its delete began must not be left out because of that delete.
  const span = { from: Math.max(copy.from, life[0].from), until: Math.min(copy.until, life.at(-1).until) };
  assert(span.from < span.until, `${copy.name} is of a session that did not exist at the time.`);
  checkFiles(world, copy, span);
  checkLog(world, { ...copy, from: span.from });
}

export function checkZips(world: World) {
  for (const { kind, id, attempts } of operationsOf(world, "zip", "zipFiles")) {
    const [{ outcome, value, from, until }] = attempts;
    if (outcome !== "ok") continue;
    const under = kind === "zip" ? "files/" : "";
    const files = [...value].filter(([name]) => name.startsWith(under));
    const isOfLife = ({ createdAt }) => createdAt === Date.parse(JSON.parse(value.get("session.json")).createdAt);
    checkCopy(world, {
      name: `${kind} ${id}`,
      from,
      until,
      files: new Map(files.map(([name, text]) => [name.slice(under.length), text])),
      session: kind === "zip" ? { log: value.get("history/main.jsonl") ?? "", isOfLife } : undefined,
    });
  }
}
