import type { Scope } from "../../bucket/scope.ts";
import { fileKeyOf } from "./digests.ts";
import { noteChange } from "./keep.ts";
import { trackingOf } from "./tracking.ts";

// The executable bit is stored apart from its file, so its changes are noted apart too, under a file key of their own.

const SUFFIX = "x";

export const EXECUTABLE_STATE = "executable";

/** The key of a file's bit. It sorts right after the file's. */
export const modeKeyOf = (file: string): string => (isMode(file) ? file : file + SUFFIX);

export const isMode = (file: string): boolean => file.endsWith(SUFFIX);

/** In a tracked scope, notes that a file's bit is about to be flipped. */
export async function noteMode(scope: Scope, path: string, executable: boolean): Promise<void> {
  const tracking = trackingOf(scope);
  const [before, after] = executable ? ["plain", EXECUTABLE_STATE] : [EXECUTABLE_STATE, "plain"];
  if (tracking)
    await noteChange(scope, tracking, { path, base: null, after }, { file: modeKeyOf(fileKeyOf(path)), before });
}
