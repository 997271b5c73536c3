import assert from "node:assert";
import { describe } from "../rig/operation.ts";
import { overlaps, sessionPrefix } from "../rig/timeline.ts";
import type { World } from "../rig/world.ts";
import { isEntry, writerOf } from "./entries.ts";
import type { SessionPast } from "./session-past.ts";

/** A file holds the bytes of a write that was not refused, and whose condition held. */
export function checkFiles(world: World, { session, wipes }: SessionPast) {
  const objects = world.witness.objects.filter(({ key }) => key.startsWith(`${sessionPrefix(session)}files/`));
  // The rest are the claims that a delete leaves for a moment.
  const files = objects.filter(({ lines }) => isEntry(lines[0] ?? ""));
  for (const file of files) {
    const write = world.operations[writerOf(file.lines[0])];
    const [{ outcome, from }] = write.attempts;
    assert(file.lines[0] === write.request.content, `${describe(write)} stored other bytes.`);
    // A file has no tombstone, so a create that timed out and then met another file can still land after a delete.
    const outlived = wipes.some((wipe) => overlaps(wipe, { from, until: file.from }));
    const refused = outcome === "precondition_failed" || outcome === "contended";
    assert(!refused || outlived, `${describe(write)} was refused and is stored.`);
    const replaces = files.some(({ key, until }) => key === file.key && until === file.from);
    assert(!(replaces && write.request.ifAbsent), `${describe(write)} replaced a file, against its condition.`);
  }
}
