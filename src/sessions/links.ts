import type { Folder } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Id } from "../contract/ids.ts";
import { checkInteger, checkLimit } from "../contract/limits.ts";
import type { Link, LinkSigner, LinkTarget, WorkspaceId } from "../contract/links.ts";

const DEFAULT_LINK_SECONDS = 3600;

/** A user's prefix, with what a link to anything in it must name. */
export interface UserFolder extends Folder {
  readonly tenant: Id;
  readonly user: Id;
  readonly signLink: LinkSigner | undefined;
}

/** Signs links to one place. */
export function linksTo(
  { tenant, user, signLink, runtime }: UserFolder,
  place: WorkspaceId,
): (allows: LinkTarget["allows"], expiresIn: number | undefined) => Promise<Link> {
  return async (allows, expiresIn = Math.min(DEFAULT_LINK_SECONDS, runtime.limits.linkSeconds)) => {
    checkInteger("expiresIn", expiresIn, 1);
    checkLimit(runtime.limits, "linkSeconds", expiresIn, "expiresIn");
    if (signLink) return signLink({ tenant, user, place, allows }, expiresIn);
    throw new HaversackError(
      "not_supported",
      "Links need a server to serve them: give createStore a signLink made by linkSigner.",
    );
  };
}
