import { HaversackError } from "../contract/errors.ts";

/** Names are plain, so that a query can list them and no object takes one for its prototype. */
export function checkValueName(name: string): void {
  if (/^[a-z][\w.:-]{0,63}$/i.test(name)) return;
  const message = `A value's name is a letter and up to 63 letters, digits or signs of "_.:-", not ${JSON.stringify(name)}.`;
  throw new HaversackError("invalid_request", message);
}
