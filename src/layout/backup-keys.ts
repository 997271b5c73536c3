import { indexOwnerOf, isUserLife, logOfKey, NOTICES, PACK, parseKey, RECORD, UPLOADS } from "./keys.ts";

// A backup keeps each object under the key that it has in the bucket, and adds these.

/** At a backup's root: what it is a backup of. */
export const BACKUP_LABEL = "backup.json";
/** Says what belongs to a session or shared workspace. It is listed with them, yet no file or part can have its key. */
export const inventoryKey = (unit: string): string => `${unit}.backup/inventory.json`;
/** At a bucket's root, while a restore is under way. */
export const restoreKey = (digest: string): string => `restore/${digest}`;

/** The prefix of the session or shared workspace that a key lies in. Both are given from the bucket's root. */
export function unitOfKey(key: string): string | undefined {
  // Another tool may have put an object beside a workspace's folders.
  const inFolder = parseKey(`${key}x/`);
  return inFolder.type === "shared workspace" ? inFolder.prefix : parseKey(key).session?.prefix;
}

/**
 * How an object is copied. "plain" is the default, so a new part of a session needs nothing here. "passing" objects are
 * rebuilt, belong to work under way, or grant access that may since have been withdrawn.
 */
export function roleOfKey(key: string): "record" | "log" | "passing" | "plain" {
  const parsed = parseKey(key);
  if (logOfKey(key)) return "log";
  if (parsed.session && key === parsed.session.prefix + RECORD) return "record";
  if (parsed.type === "catalog" || indexOwnerOf(key) || isUserLife(key)) return "passing";
  if (parsed.type === "other") return "plain";
  if (key === inventoryKey(parsed.prefix)) return "passing";
  if (parsed.type === "session part" && parsed.part === "shares") return "passing";
  return [PACK, UPLOADS, NOTICES].some((folder) => key.startsWith(parsed.prefix + folder)) ? "passing" : "plain";
}
