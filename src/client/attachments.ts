import type { Attachments } from "../contract/attachments.ts";
import type { Link } from "../contract/links.ts";
import { attachmentsOver } from "../wire/attachments.ts";
import { nonce } from "../wire/clock.ts";
import type { Transport } from "./transport.ts";
import { remoteWorkspace } from "./workspace.ts";

export function remoteAttachments(transport: Transport): Attachments {
  const { write, read, stat, uploads } = remoteWorkspace(transport);
  const post = <T>(path: string, json: object): Promise<T> =>
    transport.json({ method: "POST", path, json, repeat: "safe" });
  return {
    // A repeat would be refused for its own first attempt.
    ...attachmentsOver(
      { read, stat, uploads, write: (path, content, options) => write(path, content, { ...options, ifAbsent: true }) },
      nonce,
    ),
    links: async (references, options) => (await post<{ links: Link[] }>("/links", { ...options, references })).links,
    copyToFiles: (reference) => post("/copy", { reference }),
  };
}
