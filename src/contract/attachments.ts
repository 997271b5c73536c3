import type { Content } from "./bytes.ts";
import { HaversackError } from "./errors.ts";
import type { FileContent, FileInfo, ReadOptions, Workspace, WriteOptions } from "./files.ts";
import type { Link, LinkLifetime } from "./links.ts";

/** A stored attachment. A message holds its `reference` where the bytes or their URL would be. */
export interface Attachment {
  reference: string;
  name: string;
  size: number;
}

/** What an attachment is called, and how it is sent. A `File` brings its own name and type. */
export interface AttachOptions extends Pick<WriteOptions, "contentType" | "size" | "onProgress" | "signal"> {
  name?: string;
}

/** Attachments as files that can only be created, each at the path `{id}/{name}`. */
export type RawAttachments = Pick<Workspace, "write" | "read" | "uploads"> & {
  stat(path: string): Promise<FileInfo | null>;
};

/** A session's immutable contents. One stays for as long as an entry, a branch or a state document names it. */
export interface Attachments {
  /** Stores content of any size up to the limit for a file. Name it within 12 hours, or the sweep may take it. */
  add(content: Content, options?: AttachOptions): Promise<Attachment>;
  /** Null when this session has no such attachment. */
  read(reference: string, options?: ReadOptions): Promise<FileContent | null>;
  /** Its facts without its content. Null when this session has no such attachment. */
  stat(reference: string): Promise<FileInfo | null>;
  /** A link for each reference, for a day by default. A chat adapter takes such a link back as its reference. */
  links(references: readonly string[], options?: LinkLifetime): Promise<Link[]>;
  /** Puts a copy into the session's files, unless something is at its path, and gives that path. */
  copyToFiles(reference: string): Promise<{ path: string }>;
  readonly raw: RawAttachments;
}

/** What a reference says. It names no session, so it can reach only the one in which it is used. */
export interface Reference {
  id: string;
  name: string;
  /** `{id}/{name}`. */
  path: string;
  contentType: string;
  size: number;
  /** It stands where bare base64 stood, and not a URL. */
  isBase64?: boolean;
}

const REFERENCE = /^attachment:([0-9a-f]{32})\/([^\s/?#]{1,800})(?:\?([^\s#]{0,900}))?$/;

const NOT_A_NAME = /^\.*$|[\p{Cc}/\\]/u;

/** The part of a reference that the client needs too. */
function locate(text: string): (Pick<Reference, "id" | "name" | "path"> & { query?: string }) | undefined {
  const [, id, encoded, query] = REFERENCE.exec(text) ?? [];
  const name = new URLSearchParams(`name=${encoded}`).get("name") as string;
  return id && !NOT_A_NAME.test(name) ? { id, name, path: `${id}/${name}`, query } : undefined;
}

export function parseReference(text: string): Reference | undefined {
  const located = locate(text);
  if (!located) return undefined;
  const { query, ...place } = located;
  const facts = new URLSearchParams(query);
  const contentType = facts.get("type") || "application/octet-stream";
  const size = Math.max(Number(facts.get("size")) || 0, 0);
  return { ...place, contentType, size, isBase64: facts.has("base64") };
}

export function pathOfReference(text: string): string {
  const path = locate(text)?.path;
  if (path) return path;
  throw new HaversackError("invalid_request", `"${String(text).slice(0, 80)}" is no reference to an attachment.`);
}

export function referenceTo({ id, name, contentType, size, isBase64 }: Omit<Reference, "path">): string {
  const facts = `type=${encodeURIComponent(contentType)}&size=${size}${isBase64 ? "&base64" : ""}`;
  return `attachment:${id}/${encodeURIComponent(name)}?${facts}`;
}

/** The references in a line of JSON. */
export const referencesIn = (json: string): string[] =>
  Array.from(json.matchAll(/attachment:[0-9a-f]{32}\\?\/[^\s"\\]*/g), ([found]) => found.replace("\\", ""));

/** A name that any file system takes, and that keeps its extension. */
export const attachmentName = (given = ""): string =>
  given
    .toWellFormed()
    .normalize("NFC")
    .replace(/^.*[/\\]|\p{Cc}/gsu, "")
    .replace(/^(.{45}).+(.{15})$/su, "$1$2")
    .replace(/^\.*$/, "file");

/** The folder of the session's files that holds the copies. */
export const COPIES = "attachments";

/** Where the copy of an attachment lies among the session's files. */
export const copyPathOf = (path: string): string => `${COPIES}/${path.slice(0, 8)}${path.slice(32)}`;
