import { HaversackError, hasCode, messageOf } from "../contract/errors.ts";
import { warn } from "./output.ts";

export const EXIT = { failed: 1, usage: 2, interrupted: 130 };

/** How the running command tells of a failure. */
export const failureStyle = { json: false, exitCode: EXIT.failed };

export function missing(what: string, name: string): never {
  throw new HaversackError("not_found", `There is no ${what} "${name}".`);
}

/** Says what went wrong, and with which item if the message does not, and makes the command fail when it ends. */
export function reportFailure(error: unknown, item?: string): void {
  const text = messageOf(error);
  const message = item === undefined || text.includes(item) ? text : `${item}: ${text}`;
  const { code = "failed", fields = {} } = error instanceof HaversackError ? error : {};
  warn(failureStyle.json ? JSON.stringify({ ...fields, code, message, item }) : `haversack: ${message}`);
  process.exitCode = hasCode(error, "misconfigured") ? EXIT.usage : failureStyle.exitCode;
}
