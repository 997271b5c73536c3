import type { Operation } from "../rig/operation.ts";
import { covers, type Span, type Stored } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";

// What the bucket held when, as the witness saw it. Nothing here asks the product.

export const marksIn = (text: string): string[] => text.match(/\b(source|target|text)-\d+/g) ?? [];

export const objectsUnder = ({ witness }: World, prefix: string): Stored[] =>
  witness.objects.filter(({ key }) => key.startsWith(prefix));

export const textOf = ({ lines }: Stored) => lines.join("\n");

/** Each record that a session has had, in order. */
export const recordsOf = (world: World, session: string) =>
  objectsUnder(world, `${session}session.json`).map(({ from, until, lines }) => ({
    ...JSON.parse(lines[0]),
    from,
    until,
  }));

/** Whether there is no moment in `whole` that all of `parts` leave out. */
export function fill(parts: readonly Span[], whole: Span) {
  let reached = whole.from;
  for (const { from, until } of parts.toSorted((a, b) => a.from - b.from))
    if (from <= reached) reached = Math.max(reached, until);
  return reached >= whole.until;
}

export const heldAt = (objects: readonly Stored[], tick: number) => objects.filter((object) => covers(object, tick));

/** When an operation may have taken effect. One that failed may do so at any later time. */
export function reachOf({ attempts }: Operation): Span {
  const isOver = attempts.every((attempt) => attempt.outcome === "ok");
  return { from: attempts[0].from, until: isOver ? Math.max(...attempts.map(({ until }) => until)) : Infinity };
}

export const operationsOf = ({ operations }: World, ...kinds: string[]) =>
  operations.filter(({ kind }) => kinds.includes(kind));
