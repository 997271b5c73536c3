import assert from "node:assert";
import type { UndoResult } from "../../../src/contract/versions.ts";

/** A file's text, which never repeats but by an undo; undefined where there is no file. */
export type Text = string | undefined;
export type Tree = Record<string, Text>;

export const PATHS = ["a", "b", "d", "d/x"];

/** What one label has done to one path. */
interface Trail {
  /** The text before each change that it tried, oldest first. */
  befores: Text[];
  /** What its changes left, or would have left if a delete had landed. */
  afters: Text[];
  last: Text;
  /** Its first change is known to have been noted. */
  isRooted: boolean;
  /** Someone else's change lies between two of its own. */
  isBroken: boolean;
  /** A failure may have left a note of a change that never landed. */
  isMurky: boolean;
  erased?: "surely" | "perhaps";
  /** What its last undo did, as long as a redo is to take that back. */
  undone?: { from: Text; to: Text } | "unknown";
}

const clashesIn = (tree: Tree, path: string) =>
  PATHS.some((other) => tree[other] !== undefined && (other.startsWith(`${path}/`) || path.startsWith(`${other}/`)));

/** The labels' trails, and what an undo or a redo may do with them. */
export class Model {
  readonly labels = new Map<string, Map<string, Trail>>();

  trailsOf(label: string) {
    if (!this.labels.has(label)) this.labels.set(label, new Map());
    return this.labels.get(label);
  }

  /** A tracked call took the path from `before` to `after`. `metFault` if anything went wrong on the way. */
  changed(label: string, path: string, before: Text, after: Text, metFault: boolean) {
    if (before === after && !metFault) return;
    // Only a repeated move brings a text back. It is the later label's change, even if an earlier one noted the same.
    for (const [other, trails] of this.labels) {
      const theirs = trails.get(path);
      const isRepeat = after !== undefined && after !== before && theirs?.last === after;
      if (other !== label && isRepeat && theirs.befores.includes(before)) theirs.isBroken = true;
    }
    const fresh = {
      befores: [],
      afters: [],
      last: before,
      isRooted: before !== after,
      isBroken: false,
      isMurky: false,
    };
    const trail: Trail = this.trailsOf(label).get(path) ?? fresh;
    this.trailsOf(label).set(path, trail);
    trail.isBroken ||= before !== trail.last && before !== trail.befores[0];
    trail.isMurky ||= metFault;
    trail.befores.push(before);
    trail.afters.push(after, ...(metFault ? [undefined] : []));
    trail.last = after;
    trail.undone = before === after ? "unknown" : undefined;
  }

  erased(path: string, how: Trail["erased"]) {
    for (const trails of this.labels.values()) {
      const trail = trails.get(path);
      if (trail && trail.erased !== "surely") trail.erased = how;
    }
  }

  /** `raced` is a path that someone wrote meanwhile. `result` is the last attempt's. */
  checkUndo(label: string, force: boolean, [was, now]: Tree[], result: UndoResult, raced?: string) {
    for (const path of PATHS) {
      const trail = this.trailsOf(label).get(path);
      const what = `Undoing ${label} took "${path}" from ${was[path]} to ${now[path]}`;
      if (trail && path === raced) trail.undone = "unknown";
      if (path === raced) continue;
      if (!trail) {
        assert.equal(now[path], was[path], `${what}, though the label never changed it.`);
        continue;
      }
      const [origin] = trail.befores;
      const isNamed = result.conflicts.includes(path);
      assert(now[path] !== was[path] || !result.restored.includes(path), `${what}, and said that it restored it.`);
      if (now[path] !== was[path]) {
        assert(force || trail.afters.includes(was[path]), `${what}, though another had changed it since.`);
        assert(trail.befores.includes(now[path]), `${what}, which the label never replaced.`);
        assert(!trail.isRooted || now[path] === origin, `${what}, and not to ${origin}.`);
        assert(trail.erased !== "surely" || !trail.isRooted || origin === undefined, `${what}, which was erased.`);
        assert(!isNamed, `${what}, and named it as a conflict.`);
        trail.undone = trail.erased ? "unknown" : { from: was[path], to: now[path] };
      } else if (now[path] === origin) {
        assert(!isNamed || !trail.isRooted, `${what}, and named it though it was as before.`);
      } else if (trail.isRooted) {
        const hasChange = !trail.isMurky && trail.last !== origin;
        const isDue = (was[path] === trail.last && !trail.isBroken) || (force && hasChange);
        const isBlocked = origin !== undefined && (trail.erased || clashesIn(now, path) || raced);
        assert(!isDue || isBlocked, `${what}, and not to ${origin}.`);
        assert(isNamed || !hasChange, `${what}, and did not name it.`);
      }
    }
  }

  checkRedo(label: string, [was, now]: Tree[]) {
    for (const path of PATHS) {
      const { undone, erased } = this.trailsOf(label).get(path) ?? {};
      if (undone === "unknown") continue;
      const isDue = undone && was[path] === undone.to;
      const isBlocked = isDue && undone.from !== undefined && (erased || clashesIn(now, path));
      const allowed = isDue ? [undone.from, ...(isBlocked ? [was[path]] : [])] : [was[path]];
      assert(allowed.includes(now[path]), `Redoing ${label} took "${path}" from ${was[path]} to ${now[path]}.`);
    }
  }
}
