import { randomBytes } from "node:crypto";

const PNG = Buffer.from("89504e470d0a1a0a0000000d", "hex");

/** Bytes that begin as a PNG does, and that are like no others. */
export const picture = (size = 3000) => Buffer.concat([PNG, randomBytes(size - PNG.length)]);

export const dataUrl = (bytes, type = "image/png") => `data:${type};base64,${bytes.toString("base64")}`;
