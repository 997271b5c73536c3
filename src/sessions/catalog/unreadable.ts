import { hasCode } from "../../contract/errors.ts";
import type { AcrossSessions, Unreadable } from "../../contract/store.ts";

/** Names what could not be read in one session, so that the others can go on. Any other failure is thrown. */
export function unreadableIn(session: string | undefined, error: unknown): Unreadable {
  // safeguard: damage-passed
  if (!hasCode(error, "damaged", "unsupported_format")) throw error;
  return { ...(session !== undefined && { session }), code: error.code, message: error.message };
}

export const naming = (unreadable: Unreadable[]): AcrossSessions => (unreadable.length ? { unreadable } : {});
