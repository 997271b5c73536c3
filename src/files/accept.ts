import type { StoredObject } from "../bucket/bucket.ts";
import type { Folder } from "../bucket/scope.ts";

/** Runs `check`, and drops the object's body if it refuses. */
export async function accept<T>(object: StoredObject, check: () => T | Promise<T>): Promise<T> {
  try {
    return await check();
  } catch (error) {
    await object.stream().cancel();
    throw error;
  }
}

/** Reserves memory for so many copies of an object, before its body is read. */
export const holdFor = ({ runtime }: Folder, object: StoredObject, copies: number): Promise<() => void> =>
  accept(object, () => runtime.hold(copies * object.size));
