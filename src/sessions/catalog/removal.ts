import { parseCatalogKey } from "../../layout/keys.ts";
import type { SessionFolder } from "../folder.ts";

/** A record names its session's key, and the earlier ones that may not have been removed yet. */
export const CATALOG_KEYS_KEPT = 4;

/**
 * Removes a deleted session's keys. One whose removal failed again and again has left the record, and a replica that
 * remembers the session under it would go on listing that. So the page of the catalog behind the `named` ones is searched.
 */
export async function removeCatalogKeys({ catalog, segment }: SessionFolder, named: readonly string[]): Promise<void> {
  const mayHaveMore = named.length >= CATALOG_KEYS_KEPT;
  const [page] = await Promise.all([
    mayHaveMore ? catalog.list({ prefix: "", after: named.at(-1) }) : undefined,
    catalog.delete(named),
  ]);
  const unnamed = page?.objects.map(({ key }) => key).filter((key) => parseCatalogKey(key)?.segment === segment);
  if (unnamed?.length) await catalog.delete(unnamed);
}
