import { base64url } from "jose";
import { toText } from "../contract/bytes.ts";
import type { Progress } from "../contract/calls.ts";
import { invalidCursor } from "../contract/errors.ts";
import { digestOf } from "./digest.ts";

const SEAL_LENGTH = 8;
const MAX_TEXT_LENGTH = 4096;

/** Where a paged call stands: keys to list after, and counts. */
export type Position = Record<string, string | number>;

export interface Cursors<P extends Position> {
  /** The position in a cursor, or the start if there is none. Throws `invalid_cursor`. */
  parse(cursor: string | undefined): P;
  /** An answer's `cursor` for going on at this position; fields left out are as at the start. */
  at(position: Partial<P> | undefined | false): Progress;
}

function fits(value: unknown, like: string | number): boolean {
  if (typeof like === "number") return Number.isSafeInteger(value) && (value as number) >= 0;
  return typeof value === "string" && value.length <= MAX_TEXT_LENGTH && value.isWellFormed() && !value.includes("\0");
}

/**
 * The cursors of one call. `call` holds its operation, its folder and the arguments that must not change between pages.
 * Each cursor is sealed with a digest of these, so that no other call accepts it. The seal is no secret: a position
 * must give no more than the caller could ask for anyway. `source` names the call in an error.
 */
export function cursorsOf<P extends Position>(call: readonly unknown[], start: P, source = "this call"): Cursors<P> {
  const fields = Object.entries(start);
  const seal = (body: string): string => digestOf([call, body]).slice(0, SEAL_LENGTH) + body;
  return {
    parse(cursor) {
      if (cursor === undefined) return start;
      try {
        const body = cursor.slice(SEAL_LENGTH, 4 * MAX_TEXT_LENGTH);
        const values: unknown[] = seal(body) === cursor && JSON.parse(toText(base64url.decode(body)));
        if (fields.every(([, like], index) => fits(values[index], like))) {
          return Object.fromEntries(fields.map(([name], index) => [name, values[index]])) as P;
        }
      } catch {}
      throw invalidCursor(source);
    },
    at: (position) =>
      position
        ? { cursor: seal(base64url.encode(JSON.stringify(fields.map(([name, first]) => position[name] ?? first)))) }
        : {},
  };
}
