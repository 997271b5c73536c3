import type { Folder } from "../bucket/scope.ts";
import type { Id } from "../contract/ids.ts";
import { checkInteger, checkLimit } from "../contract/limits.ts";
import type { Link, LinkSigner, LinkTarget, SessionSeen, WorkspaceId } from "../contract/links.ts";
import { signerOf } from "./signer.ts";

const DEFAULT_LINK_SECONDS = 3600;

/** A user's prefix, with what a link to anything in it must name. */
export interface UserFolder extends Folder {
  readonly tenant: Id;
  readonly user: Id;
  readonly signLink: LinkSigner | undefined;
  /** When the caller's token was issued, if it came with one. */
  readonly issuedAt?: number;
}

/**
 * Signs links to one place. `lifeUntil` gives the life that an upload link belongs to, and keeps it named that long.
 * `see` gives what a link for reading notes of its session.
 */
export function linksTo(
  folder: UserFolder,
  place: WorkspaceId,
  lifeUntil?: (time: number) => Promise<string>,
  see?: () => Promise<SessionSeen>,
): (allows: LinkTarget["allows"], expiresIn: number | undefined) => Promise<Link> {
  const { tenant, user, runtime } = folder;
  return async (allows, expiresIn = Math.min(DEFAULT_LINK_SECONDS, runtime.limits.linkSeconds)) => {
    checkInteger("expiresIn", expiresIn, 1);
    checkLimit(runtime.limits, "linkSeconds", expiresIn, "expiresIn");
    const signLink = signerOf(folder);
    if (allows.kind !== "upload")
      return signLink({ tenant, user, place, allows: { ...allows, ...(see && { seen: await see() }) } }, expiresIn);
    // safeguard: link-life
    const life = await lifeUntil?.(runtime.clock.now() + expiresIn * 1000);
    return signLink({ tenant, user, place, allows: { ...allows, life } }, expiresIn);
  };
}
