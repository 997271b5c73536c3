import type { Folder } from "../../bucket/scope.ts";
import { sessionFolder } from "../folder.ts";
import { readRecord } from "../record/record.ts";
import { listCatalog } from "./listing.ts";
import { unreadableIn } from "./unreadable.ts";

/** Enough to get past a few stale keys. */
const KEYS_TRIED = 9;

/** A user's id as one of their records has it, for an id so long that the keys hold only its hash. */
export async function recordedUserId(user: Folder): Promise<string | undefined> {
  for (const { segment } of (await listCatalog(user, "", KEYS_TRIED)).keys) {
    const seen = await readRecord(sessionFolder(user, segment)).catch(
      (error: unknown) => void unreadableIn(segment, error),
    );
    if (seen?.record?.status === "active") return seen.record.user;
  }
  return undefined;
}
