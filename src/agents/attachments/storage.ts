import { type Reference, referenceTo } from "../../contract/attachments.ts";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import type { Session } from "../../contract/store.ts";
import { base64Of, type Inline, idFor } from "./sources.ts";

/** Each holds its bytes in memory, and a Worker has six connections. */
export const AT_ONCE = 4;

export function tooLarge({ name, size }: Inline, max: number): HaversackError {
  const remedy = "Upload it with session.attachments.add(file), and send its reference in place of the bytes.";
  const message = `The attachment "${name}" has ${size} bytes, and one inside a message may have ${max}. ${remedy}`;
  return new HaversackError("limit_exceeded", message, { limit: "inlineBytes", max });
}

/** Stores the bytes and gives their reference. With the same nonce it may be repeated. */
export async function storeInline({ attachments }: Session, inline: Inline, nonce: string): Promise<string> {
  const { name, contentType } = inline;
  const id = idFor(inline, nonce);
  await attachments.raw
    .write(`${id}/${name}`, Buffer.from(inline.base64, "base64"), { contentType })
    .catch((error: unknown) => {
      if (!hasCode(error, "precondition_failed")) throw error;
    });
  return referenceTo({ ...inline, id });
}

/** A reference's size is only a claim, so the real one is checked before the download. */
export async function loadBase64(
  { attachments }: Session,
  { text }: Reference & { text: string },
  mostBytes: number,
): Promise<{ base64: string; contentType: string } | "missing" | "large"> {
  const file = await attachments.read(text).catch((error: unknown) => {
    if (!hasCode(error, "invalid_path")) throw error;
  });
  if (!file) return "missing";
  if (file.size > mostBytes) return file.body.cancel().then(() => "large");
  return { base64: base64Of(await file.bytes()), contentType: file.contentType };
}

/** The copy is refused if a file is in the way of its folder, say. The message is worth more. */
export async function copyForAgent({ attachments }: Session, reference: string): Promise<void> {
  await attachments.copyToFiles(reference).catch((error: unknown) => {
    if (!(error instanceof HaversackError) || error.status >= 500) throw error;
  });
}
