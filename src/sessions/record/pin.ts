import { HaversackError } from "../../contract/errors.ts";
import type { Pin } from "../../contract/store.ts";
import type { Clock } from "../../wire/clock.ts";
import { lifeOf, type RecordState } from "./record.ts";

export const sessionDeleted = (): HaversackError =>
  new HaversackError("session_deleted", "The session that this handle belongs to has been deleted.");

/** Whether the record is that of the pin's life, or holds the id for it. */
export function fitsPin({ record }: RecordState, pin: Pin | undefined): boolean {
  if (pin?.life === undefined) return true;
  // safeguard: pin-life
  return pin.life === (record?.status === "active" ? lifeOf(record) : record?.life);
}

/** Gives an empty pin the life of a session that has just been seen. */
export function fillPin({ record }: RecordState, pin: Pin | undefined): void {
  // safeguard: pin-filled
  if (pin && record?.status === "active") pin.life ??= lifeOf(record);
}

/** An empty pin has a key of its own, because only its own write can fill it. */
export function fenceKeys(clock: Clock, pin: Pin | undefined): () => string {
  const own = pin ? clock.nonce() : "";
  return () => pin?.life ?? own;
}
