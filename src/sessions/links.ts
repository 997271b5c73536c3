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

/** Signs links to one place. `lifeUntil` gives the life that an upload link belongs to, and keeps it named that long. */
export function linksTo(
  { tenant, user, signLink, runtime }: UserFolder,
  place: WorkspaceId,
  lifeUntil?: (time: number) => Promise<string>,
): (allows: LinkTarget["allows"], expiresIn: number | undefined) => Promise<Link> {
  return async (allows, expiresIn = Math.min(DEFAULT_LINK_SECONDS, runtime.limits.linkSeconds)) => {
    checkInteger("expiresIn", expiresIn, 1);
    checkLimit(runtime.limits, "linkSeconds", expiresIn, "expiresIn");
    if (!signLink) {
      const message = "Links need a server to serve them: give createStore a signLink made by linkSigner.";
      throw new HaversackError("not_supported", message);
    }
    if (allows.kind !== "upload") return signLink({ tenant, user, place, allows }, expiresIn);
    // safeguard: link-life
    const life = await lifeUntil?.(runtime.clock.now() + expiresIn * 1000);
    return signLink({ tenant, user, place, allows: { ...allows, life } }, expiresIn);
  };
}
