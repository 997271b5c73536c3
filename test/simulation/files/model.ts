import { type Attempt, isUnknown, type Operation } from "../rig/operation.ts";
import type { World } from "../rig/world.ts";
import { heldDuring, MARKER, transitionsOf } from "./witness.ts";

type Content = string | null;

/** What one call may do to one path. */
export interface Effect {
  operation: Operation;
  attempt: Attempt;
  /** The contents that it may leave in place of this one; none if it would be refused. */
  on(before: Content): Content[];
  /** Whether its answer says that it has happened. */
  isOwed: boolean;
  /** Whether it may happen more than once during the call. */
  repeats?: boolean;
}

/** A call that a session's delete has overtaken may have changed what went with the session. */
export const mayHaveLanded = (attempt: Attempt) => isUnknown(attempt) || attempt.outcome === "session_deleting";

export const isEdit = (kind: string) => kind === "edit" || kind === "append";

/** Calls that take their turn in an instance's line. */
export const isInLine = ({ kind }: Operation) => kind === "write" || kind === "delete" || isEdit(kind);

function ruleOf(
  world: World,
  { kind, request, attempts: [attempt] }: Operation,
  path: string,
): Effect["on"] | undefined {
  const held = (at: unknown) => heldDuring(transitionsOf(world, at as string), attempt).filter((each) => each !== null);
  const holds = (before: Content) =>
    (request.on === undefined || before === request.on) && !(request.ifAbsent && before);
  const content = request.content as string;
  const inBatch = (request.batch as { path: string; content: string }[])?.find((each) => each.path === path);
  if (inBatch) return () => [inBatch.content];
  if (kind === "createDirectory") return path === MARKER ? () => [""] : undefined;
  if (kind === "removeTree") return path.startsWith(MARKER) ? () => [null] : undefined;
  if (request.to === path) return (before) => (before === null || request.overwrite ? held(request.path) : []);
  if (request.path !== path) return undefined;
  if (kind === "write" || kind === "upload") return (before) => (holds(before) ? [content] : []);
  if (kind === "append") return (before) => [`${before ?? ""}+`];
  if (kind === "delete") return (before) => (before !== null && holds(before) ? [null] : []);
  // A move takes away only what has reached its target.
  if (kind === "move") return (before) => (held(request.to).includes(before) ? [null] : []);
  if (kind !== "edit") return undefined;
  const { oldText, newText } = request as Record<string, string>;
  return (before) => (before?.includes(oldText) ? [before.replace(oldText, newText)] : []);
}

/** The calls that may have changed a path. One that was refused may not, unless it is made of several changes. */
export function effectsOn(world: World, path: string): Effect[] {
  return world.operations.flatMap((operation) => {
    const { kind, request, attempts } = operation;
    const [attempt] = attempts;
    const on = ruleOf(world, operation, path);
    const isOk = attempt.outcome === "ok" && (attempt.value as unknown) !== false;
    const isPartial = ["batch", "removeTree"].includes(kind) || (kind === "move" && request.to === path);
    if (!on || !(isOk || mayHaveLanded(attempt) || isPartial)) return [];
    // What these were asked for may have been so already, or been done by another call. `checkAnswers` judges them.
    const isIdle =
      ["createDirectory", "removeTree", "delete"].includes(kind) || (kind === "move" && request.to !== path);
    return [{ operation, attempt, on, isOwed: isOk && !isIdle, repeats: kind === "removeTree" }];
  });
}
