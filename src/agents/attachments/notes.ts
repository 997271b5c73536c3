/** What the model is told in place of an attachment. */
const REASONS = {
  missing: "it is no longer stored",
  large: "it is too large to be given to you",
  earlier: "only the newest attachments are given to you again",
  refused: "the model or its provider refused it, or it could not be fetched",
  doubted: "the last request that held it failed",
  summary: "only text is summarised",
  unsent: "it was too large to be sent in a message",
};

export type Reason = keyof typeof REASONS;

export const NOTE_START = "[Attachment left out: ";

/** A note may stand inside JSON text. */
const plain = (text: string): string => text.replace(/["\\\p{Cc}]/gu, "_");

export const noteOn = (
  { name, contentType }: { name: string; contentType: string },
  why: Reason,
  copy?: string,
): string =>
  `${NOTE_START}${plain(`${name} (${contentType})`)}, because ${REASONS[why]}.${copy ? ` A copy is in the workspace at ${plain(copy)}` : ""}]`;

export const hintAt = (copy: string): string => `[A copy of this attachment is in the workspace at ${copy}]`;
