import { without } from "../rig/safeguard.ts";

export const SAFEGUARDS = [
  without("An attachment cannot be replaced", ["attachment-immutable", "{}"]),
  without("An erasing call removes the attachments that it lets go of", ["erased-with-call", ""]),
  without("An erasing call removes no other", ["only-released", "await listAttachments(session)"]),
  without("An attachment that is still named stays", ["named-stays", "new Set(ids)"]),
  without("A branch keeps its attachments", ["branches-name", "[entries]"]),
  without("The sweep leaves what a turn may be about to name", ["young-stays", "listed"]),
  without("The sweep finishes what an erasing call began", ["sweep-released", "() => false"]),
  without("A turn does not name an upload that the sweep may take", ["old-upload-renewed", "false"]),
  without("A copy that the agent has changed stays", ["changed-copy-stays", "!copy"]),
  without("A fork copies attachments after the logs", ["fork-logs-first", "true"]),
  without("A fork fails if an attachment is erased under it", ["fork-attachment-erased", "true"]),
];
