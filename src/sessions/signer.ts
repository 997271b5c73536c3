import { HaversackError } from "../contract/errors.ts";
import type { LinkSigner } from "../contract/links.ts";

export function signerOf({ signLink }: { signLink: LinkSigner | undefined }): LinkSigner {
  if (signLink) return signLink;
  const message = "Links need a server to serve them: give createStore a signLink made by linkSigner.";
  throw new HaversackError("not_supported", message);
}
