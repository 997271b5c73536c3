import CRC32 from "crc-32";
import { attachmentName, parseReference, type Reference } from "../../contract/attachments.ts";
import { toBytes } from "../../contract/bytes.ts";
import { chooseContentType, contentTypeOf } from "../../files/content-type.ts";
import { digestOf } from "../../wire/digest.ts";
import type { Filling, Spot } from "./format.ts";

/** Bytes that lie in a message. */
export interface Inline {
  base64: string;
  size: number;
  name: string;
  contentType: string;
  isBase64?: boolean;
}

/** A reference, or the link that a page was given for one. */
export function referenceIn({ value, isBase64 }: Spot): (Reference & { text: string }) | undefined {
  if (isBase64 || value.startsWith("data:")) return undefined;
  const text = value.slice(value.indexOf("#attachment:") + 1);
  const reference = parseReference(text);
  return reference && { ...reference, text };
}

export const isBase64 = (text: string): boolean => !/[^A-Za-z0-9+/=]|=[^=]/.test(text);

export const base64Of = (bytes: Uint8Array): string =>
  Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");

/** The first of these that is a media type. */
function typeAmong(name: string, ...given: (string | undefined)[]): string {
  for (const type of given.filter(Boolean)) {
    try {
      return chooseContentType(name, type);
    } catch {}
  }
  return contentTypeOf(name);
}

function fromDataUrl(url: string): { base64: string; type: string } | undefined {
  const [head, type = "", marker] = /^data:([^,]{0,255}?)(;base64)?,/.exec(url) ?? [];
  if (!head) return undefined;
  const data = url.slice(head.length);
  if (marker) return { base64: data, type };
  const octets = Buffer.from(toBytes(data)).toString("latin1");
  const decoded = octets.replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16)));
  return { base64: Buffer.from(decoded, "latin1").toString("base64"), type };
}

export function inlineIn(spot: Spot): Inline | undefined {
  const found = spot.isBase64 ? { base64: spot.value, type: undefined } : fromDataUrl(spot.value);
  // Some encoders break lines.
  const base64 = found?.base64.includes("\n") ? found.base64.replace(/\s/g, "") : found?.base64;
  if (base64 === undefined || !isBase64(base64)) return undefined;
  const given = typeof spot.name === "string" ? spot.name : "";
  const contentType = typeAmong(given, spot.contentType, found?.type);
  const name = attachmentName(given || contentType.replace(/^application/, "file").replace(/\/(\w+).*/, ".$1"));
  return { base64, size: Buffer.byteLength(base64, "base64"), name, contentType, isBase64: spot.wantsBase64 };
}

/** An id that ends in a check of the bytes, by which they are recognised if a page sends the same message again. */
export const idFor = ({ base64 }: Inline, nonce: string): string =>
  nonce + digestOf([nonce, base64.length, CRC32.bstr(base64)]).slice(0, 16);

export const isIdOf = (inline: Inline, id: string): boolean => idFor(inline, id.slice(0, 16)) === id;

export const asBytes = (base64: string, contentType: string, isBare?: boolean): Filling => ({
  base64,
  contentType,
  text: isBare ? base64 : `data:${contentType};base64,${base64}`,
});
