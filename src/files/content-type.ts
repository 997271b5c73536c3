import { lookup } from "mrmime";
import { HaversackError } from "../contract/errors.ts";
import { JSONL } from "../wire/headers.ts";

/** Source files that the registry of types lacks, or takes for something else: `.ts` is a video there. */
const SOURCE = /\.([cm]?tsx?|py|rb|go|rs|java|kt|swift|c|cc|cpp|h|hpp|cs|php|sh|sql|diff|patch|env)$/i;

const OFFICE = "application/vnd.openxmlformats-officedocument";
const OPEN_DOCUMENT = "application/vnd.oasis.opendocument";

/** The library leaves out every type that belongs to a vendor. These are the ones that people commonly save. */
const VENDORS = new Map([
  ["docx", `${OFFICE}.wordprocessingml.document`],
  ["dotx", `${OFFICE}.wordprocessingml.template`],
  ["xlsx", `${OFFICE}.spreadsheetml.sheet`],
  ["xltx", `${OFFICE}.spreadsheetml.template`],
  ["pptx", `${OFFICE}.presentationml.presentation`],
  ["ppsx", `${OFFICE}.presentationml.slideshow`],
  ["potx", `${OFFICE}.presentationml.template`],
  ["docm", "application/vnd.ms-word.document.macroenabled.12"],
  ["xlsm", "application/vnd.ms-excel.sheet.macroenabled.12"],
  ["xlsb", "application/vnd.ms-excel.sheet.binary.macroenabled.12"],
  ["pptm", "application/vnd.ms-powerpoint.presentation.macroenabled.12"],
  ["xls", "application/vnd.ms-excel"],
  ["ppt", "application/vnd.ms-powerpoint"],
  ["odt", `${OPEN_DOCUMENT}.text`],
  ["ods", `${OPEN_DOCUMENT}.spreadsheet`],
  ["odp", `${OPEN_DOCUMENT}.presentation`],
  ["odg", `${OPEN_DOCUMENT}.graphics`],
  ["pages", "application/vnd.apple.pages"],
  ["numbers", "application/vnd.apple.numbers"],
  ["parquet", "application/vnd.apache.parquet"],
  ["rar", "application/vnd.rar"],
  ["7z", "application/x-7z-compressed"],
  ["tar", "application/x-tar"],
  ["ico", "image/vnd.microsoft.icon"],
  ["avi", "video/x-msvideo"],
  ["mkv", "video/x-matroska"],
  ["flac", "audio/flac"],
]);

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+( *;[ -~]*)?$/;

export function contentTypeOf(path: string): string {
  if (SOURCE.test(path)) return "text/plain";
  const extension = /\.([^./]+)$/.exec(path)?.[1] ?? "";
  if (/^(jsonl|ndjson)$/i.test(extension)) return JSONL;
  const type = VENDORS.get(extension.toLowerCase()) ?? lookup(extension);
  return typeof type === "string" ? type : "application/octet-stream";
}

/** The type to store a file with. It will go into headers, so it is checked here. */
export function chooseContentType(path: string, given: string | undefined): string {
  if (!given) return contentTypeOf(path);
  if (given.length <= 255 && MEDIA_TYPE.test(given)) return given.trim();
  throw new HaversackError("invalid_request", 'contentType must be a media type such as "text/plain".');
}
