import assert from "node:assert";
import { crc32 } from "node:zlib";

/** The text of each file in an uncompressed zip, found through its index and checked against its checksum. */
export async function unzip(archive: ReadableStream<Uint8Array>) {
  const pieces: Uint8Array[] = [];
  for await (const piece of archive) pieces.push(piece);
  const zip = Buffer.concat(pieces);
  const end = zip.length - 22;
  assert.equal(zip.readUInt32LE(end), 0x06054b50, "The zip ended well, but has no index.");
  const files = new Map<string, string>();
  for (let at = zip.readUInt32LE(end + 16); at < end; ) {
    const nameLength = zip.readUInt16LE(at + 28);
    const name = zip.toString("utf8", at + 46, at + 46 + nameLength);
    const start = zip.readUInt32LE(at + 42) + 30 + nameLength;
    const content = zip.subarray(start, start + zip.readUInt32LE(at + 24));
    assert.equal(crc32(content), zip.readUInt32LE(at + 16), `${name} does not match its checksum.`);
    if (!name.endsWith("/")) files.set(name, content.toString());
    at += 46 + nameLength;
  }
  return files;
}
