import type { Attributes, Bucket } from "../../../src/bucket/bucket.ts";
import type { Operation } from "../rig/operation.ts";
import { type Span, type Stored, sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";

export const FILES = ["a", "d/x", "b"];
export const MARKER = "d/";

export const SESSION = sessionPrefix("s");
export const keyAt = (path: string) => `${SESSION}files/${path}`;

export const isClaim = ({ lines }: Pick<Stored, "lines">) => lines[0]?.startsWith("This file was deleted") ?? false;

type Stamped = Stored & Attributes & { etag?: string };

/** Makes the witness keep each object's ETag and metadata too. */
export function watchStamps(world: World): Bucket {
  const { bucket, witness } = world;
  async function note<T extends { etag: string }>(key: string, write: Promise<T>, attributes?: Attributes) {
    const stored = await write;
    if (stored) Object.assign(witness.current.get(key), stored, attributes);
    return stored;
  }
  return {
    ...bucket,
    put: (key, body, mode, attributes) => note(key, bucket.put(key, body, mode, attributes), attributes),
    copy: bucket.copy && ((from, to, mode, how) => note(to, bucket.copy(from, to, mode, how), how?.attributes)),
  };
}

/** One change to a key. A claim is no file, so its content is null, as for a key that is free. */
export interface Transition {
  tick: number;
  before: string | null;
  after: string | null;
  /** The new state was made without sight of the last, whose ETag had come back, so what that recorded is lost. */
  isBlind: boolean;
}

const contentOf = (object?: Stored) => (!object || isClaim(object) ? null : (object.lines[0] ?? ""));

export function transitionsOf({ witness }: World, path: string): Transition[] {
  const objects: Stamped[] = witness.objects.filter(({ key }) => key === keyAt(path));
  return objects.flatMap((object, index) => {
    const replaced = objects[index - 1]?.until === object.from ? objects[index - 1] : undefined;
    const [writer, etag] = object.metadata?.earlier.split(",")[0].split(":") ?? [];
    const isUpload = !object.metadata;
    // A writer that names no earlier write never asked what the file recorded, which is no excuse.
    const sawAnother =
      !!writer && !!replaced && etag === replaced.etag && writer !== (replaced.metadata?.write ?? writer);
    const isBlind = isUpload || sawAnother;
    const stored = { tick: object.from, before: contentOf(replaced), after: contentOf(object), isBlind };
    if (object.until === Infinity || objects[index + 1]?.from === object.until) return [stored];
    const cameBack = objects.slice(0, index).some((other) => contentOf(other) === contentOf(object));
    const removed = {
      tick: object.until,
      before: contentOf(object),
      after: null,
      isBlind: cameBack && !isClaim(object),
    };
    return [stored, removed];
  });
}

/** Everything that a path held during a span. */
export function heldDuring(transitions: readonly Transition[], { from, until }: Span) {
  const atStart = transitions.findLast(({ tick }) => tick < from)?.after ?? null;
  return [atStart, ...transitions.filter(({ tick }) => from <= tick && tick <= until).map(({ after }) => after)];
}

/** When the session was being deleted, or was deleted. */
export const wipesOf = ({ witness }: World): Span[] =>
  witness.objects.filter(({ key, lines }) => key === `${SESSION}session.json` && !lines[0].includes('"active"'));

/** The last call that showed this call's replica its path. A write or an edit may go by what that saw. */
export function rememberedBy({ operations }: World, { kind, request, attempts: [attempt] }: Operation) {
  if (!/^(write|edit|append)$/.test(kind)) return undefined;
  return operations.findLast(
    (other) =>
      other.request.replica === request.replica &&
      other.request.path === request.path &&
      /^(write|edit|append|read)$/.test(other.kind) &&
      other.attempts[0].outcome === "ok" &&
      other.attempts[0].until < attempt.from,
  )?.attempts[0];
}
