import { checkInteger } from "../../contract/limits.ts";

const MiB = 1024 * 1024;

/** How much of a thread's attachments is accepted, and given to the model. */
export interface AttachmentOptions {
  /** The most bytes of one attachment that is sent inside a message; 20 MiB by default. */
  inlineBytes?: number;
  /** The most bytes that the model is given in one turn; 20 MiB by default. */
  modelBytes?: number;
  /** How many attachments of earlier turns the model is given again, newest first; 20 by default. */
  earlier?: number;
  /** Their bytes together. By default 2 MiB, or the size of the newest if that is more. */
  earlierBytes?: number;
  /** How long the page's links work, in seconds; a day by default. */
  linkSeconds?: number;
}

export type Settings = AttachmentOptions & { inlineBytes: number; modelBytes: number; earlier: number };

export const EARLIER_BYTES = 2 * MiB;

export function settingsOf(options: AttachmentOptions = {}): Settings {
  for (const [name, value] of Object.entries(options)) checkInteger(`attachments.${name}`, value);
  const { inlineBytes = 20 * MiB, modelBytes = 20 * MiB, earlier = 20 } = options;
  return { ...options, inlineBytes, modelBytes, earlier };
}
