import { toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import type { FileContent } from "../contract/files.ts";
import { HEADER, versionOfAnswer } from "../wire/headers.ts";
import { gather, piecesOf, streamFrom } from "../wire/streams.ts";

/** The file in a response. A body that ends early is an error, never a shorter file. */
export function fileIn({ headers, body }: Response, path: string): FileContent {
  const header = (name: string): string => headers.get(name) ?? "";
  const size = Number(header(HEADER.size));
  const [, first, last] = /(\d+)-(\d+)/.exec(header("Content-Range")) ?? [];
  const range = first ? { offset: Number(first), length: Number(last) - Number(first) + 1 } : undefined;

  async function* pieces(): AsyncGenerator<Uint8Array> {
    let left = range?.length ?? size;
    let cause: unknown;
    try {
      for await (const piece of piecesOf(body ?? "")) {
        left -= piece.length;
        yield piece;
      }
    } catch (error) {
      cause = error;
    }
    if (left) throw new HaversackError("unavailable", `The download of "${path}" broke off.`, { path }, { cause });
  }

  const bytes: FileContent["bytes"] = () => gather(pieces());
  return {
    path,
    size,
    version: versionOfAnswer(headers),
    contentType: header("Content-Type"),
    modifiedAt: new Date(header("Last-Modified")).toISOString(),
    range,
    body: streamFrom(pieces()),
    bytes,
    text: async () => toText(await bytes()),
  };
}
