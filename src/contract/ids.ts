import { toBytes } from "./bytes.ts";
import { HaversackError } from "./errors.ts";

declare const checked: unique symbol;

/** A tenant, user, session, log, state or workspace name that has passed `parseId`. */
export type Id = string & { readonly [checked]: "id" };

const MAX_ID_BYTES = 256;

function faultIn(value: unknown): string | undefined {
  if (value === undefined || value === null || value === "") return "is missing";
  if (typeof value !== "string") return `must be a string, not a ${typeof value}`;
  if (!value.isWellFormed()) return "is not well-formed Unicode";
  if (value === "." || value === "..") return `cannot be "${value}", which no URL can carry`;
  if (toBytes(value).length > MAX_ID_BYTES) return `is longer than ${MAX_ID_BYTES} bytes`;
  return undefined;
}

/** Ids are opaque: nothing is trimmed, folded or defaulted. `kind` names the id in the error. */
export function parseId(value: unknown, kind: string): Id {
  const fault = faultIn(value);
  if (fault) throw new HaversackError("invalid_id", `The ${kind} id ${fault}.`, { kind });
  return value as Id;
}
