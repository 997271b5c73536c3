import { pathOfReference } from "../contract/attachments.ts";
import type { SharedThread, Sharing } from "../contract/shares.ts";
import { type ClientOptions, createTransport, orNull, segment, type Transport } from "./transport.ts";
import { remoteWorkspace } from "./workspace.ts";

export const remoteSharing = ({ json }: Transport): Sharing => ({
  share: (options = {}) => json({ method: "POST", path: "/shares", json: options }),
  shares: (query) => json({ path: "/shares", query }),
  unshare: async (id) =>
    !!(await orNull(json({ method: "DELETE", path: `/shares${segment(id, "share")}`, repeat: "safe" }))),
});

/**
 * A shared thread, by its URL. It needs no token.
 *
 * @example const { entries } = await openShare(url).read();
 */
export function openShare<T = unknown>(url: string, options?: Pick<ClientOptions, "fetch">): SharedThread<T> {
  const base = url.replace(/[?#].*/, "");
  const share = createTransport({ ...options, url: base });
  return {
    read: (query) => share.json({ query }),
    attachmentUrl: (reference) =>
      `${base}/attachments/${encodeURIComponent(pathOfReference(reference)).replace("%2F", "/")}`,
    files: remoteWorkspace(share),
  };
}
