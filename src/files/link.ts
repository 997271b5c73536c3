import { HaversackError } from "../contract/errors.ts";
import { checkInteger, checkLimit, type Limits } from "../contract/limits.ts";
import type { FileLinkOptions, LinkTarget } from "../contract/links.ts";
import { parseFilePath, parsePath } from "../contract/paths.ts";

/** What a link with these options allows, and no more. */
export function allowanceOf(path: string, options: FileLinkOptions, limits: Limits): LinkTarget["allows"] {
  switch (options.kind) {
    case undefined:
    case "file":
      return { kind: "file", path: parseFilePath(path), version: options.version, download: options.download };
    case "directory":
      return { kind: "directory", path: parsePath(path) };
    case "upload": {
      const { maxBytes = Math.min(limits.uploadBytes, limits.fileBytes), overwrite = false } = options;
      checkInteger("maxBytes", maxBytes);
      checkLimit(limits, "uploadBytes", maxBytes, "maxBytes");
      return { kind: "upload", path: parseFilePath(path), maxBytes, overwrite };
    }
    default:
      throw new HaversackError("invalid_request", 'A link\'s kind is "file", "directory" or "upload".');
  }
}
