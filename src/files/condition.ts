import type { Precondition } from "../contract/calls.ts";
import { HaversackError } from "../contract/errors.ts";

export const isConditional = ({ ifAbsent, ifVersion }: Precondition): boolean => !!ifAbsent || ifVersion !== undefined;

export function checkCondition(path: string, condition: Precondition, current: { etag: string } | null): void {
  const { ifAbsent, ifVersion } = condition;
  const fields = { path, ...(current && { version: current.etag }) };
  const refuse = (fault: string): Error => new HaversackError("precondition_failed", `"${path}" ${fault}.`, fields);
  if (ifAbsent && current) throw refuse("already exists");
  if (ifVersion !== undefined && ifVersion !== current?.etag) {
    throw refuse(current ? "has changed since that version; read it again" : "does not exist");
  }
}
