import type { Id } from "../contract/ids.ts";
import { type LogKind, PART_NAMES, type PartName, SESSION_PARTS } from "./parts.ts";
import { segmentOf } from "./segment.ts";

// Every key in the bucket is built and parsed here. docs/format.md draws the tree.

export const FORMAT_KEY = "haversack.json";
/** Scratch objects, while a store is being probed. */
export const PROBES = "probe/";
export const POLICIES = "policies/";
/** It lies outside the tenant's folder, so that it outlives the tenant's erasure. */
export const policyKey = (segment: string): string => `${POLICIES}${segment}.json`;
export const TENANTS = "tenants/";
export const tenantPrefix = (tenant: Id): string => `${TENANTS}${segmentOf(tenant)}/`;

// In a tenant or a user.

export const USERS = "users/";
export const CATALOG = "recent/";
/** Names a user's life for pins on shared workspaces. Erasure removes it. */
export const USER_LIFE = "life";
export const WORKSPACES = "workspaces/";
export const userPrefix = (user: Id): string => `${USERS}${segmentOf(user)}/`;
export const workspacePrefix = (name: Id): string => `${WORKSPACES}${segmentOf(name)}/`;
export const sessionPrefix = (segment: string): string => `sessions/${segment}/`;

const END_OF_TIME = 9_999_999_999_999;

/** Keys in the catalog sort newest first. */
export const catalogKey = (time: number, nonce: string, segment: string): string =>
  `${String(END_OF_TIME - Math.floor(time)).padStart(13, "0")}.${nonce}.${segment}`;

export function parseCatalogKey(key: string): { time: number; segment: string } | undefined {
  const [, age, segment] = /^(\d{13})\.[0-9a-f]+\.([\w!~.-]+)$/.exec(key) ?? [];
  return segment === undefined ? undefined : { time: END_OF_TIME - Number(age), segment };
}

/** A key for the same session that sorts just before `key`, so that the session keeps its place in the list. */
export function catalogKeyBefore(key: string, nonce: string): string | undefined {
  const [, age, rank, segment] = /^(\d{13})\.(?!0{16})([0-9a-f]{16})[0-9a-f]*\.(.+)$/.exec(key) ?? [];
  return rank && `${age}.${(BigInt(`0x${rank}`) - 1n).toString(16).padStart(16, "0")}${nonce}.${segment}`;
}

export const INDEX = "index/";

/** A shard of a user's index holds sessions' records, or those with their text. */
export type IndexKind = "records" | "text";

/** What the key of a shard says of its entries. */
export interface IndexShardName {
  kind: IndexKind;
  /** The times of its first and last catalog keys. */
  newest: number;
  oldest: number;
  /** A short hash of each session's segment. */
  tags: readonly string[];
}

export const indexPrefix = (kind?: IndexKind): string => (kind ? `${INDEX}${kind}/` : INDEX);

/** The tags are cut into folders, since some stores allow only 255 bytes between two slashes. */
export const indexShardKey = ({ kind, newest, oldest, tags }: IndexShardName, nonce: string): string =>
  `${indexPrefix(kind)}${newest}-${oldest}-${nonce}${tags.join("").replace(/.{1,216}/g, "/$&")}`;

export function parseIndexShardKey(key: string): IndexShardName | undefined {
  const [, kind, newest, oldest, tags] = /^index\/(records|text)\/(\d+)-(\d+)-[0-9a-f]+\/([\w/]+)$/.exec(key) ?? [];
  if (tags === undefined) return undefined;
  return { kind: kind as IndexKind, newest: Number(newest), oldest: Number(oldest), tags: tags.match(/\w{3}/g) ?? [] };
}

// In a session, and in one of its logs.

export const RECORD = "session.json";
export const logPrefix = (kind: LogKind, segment: string): string => `${SESSION_PARTS[kind]}${segment}/`;
/** Each share has a folder, so that the sweep takes them one at a time. */
export const shareKey = (id: string): string => `${SESSION_PARTS.shares}${id}/share.jsonl`;
export const shareOfKey = (key: string): string => key.split("/")[1] ?? "";

/** Slot 0 of a log's ring. It names the incarnation under which everything else lives. */
export const ANCHOR = "head.jsonl";
export const incarnationPrefix = (incarnation: string): string => `${incarnation}/`;
/** Holds the other slots of a log created in format 2, so that a reader can name them before it has seen the anchor. */
export const lifeFolder = (life: number): string => `life-${life}`;
/** `folder` is the life's, or in a log created in format 1 the incarnation. */
export const slotKey = (folder: string, slot: number): string => (slot === 0 ? ANCHOR : `${folder}/head-${slot}.jsonl`);

/** A sealed, immutable object of JSONL. Its name says all of this, so an index is a list of names. */
export interface Chunk {
  name: string;
  key: string;
  generation: number;
  /** The only commit that may add it to the index. A part of an import has none: any commit of its generation may. */
  commit: number | undefined;
  count: number;
  size: number;
  checksum: string;
}

export const stagedPrefix = (incarnation: string, generation: number): string => `${incarnation}/${generation}-staged-`;

export function chunkAt(incarnation: string, facts: Omit<Chunk, "name" | "key">, nonce: string): Chunk {
  const { generation, commit = "staged", count, size, checksum } = facts;
  const name = `${[generation, commit, count, size, checksum, nonce].join("-")}.jsonl`;
  return { name, key: `${incarnation}/${name}`, ...facts };
}

const CHUNK_KEY = /^[0-9a-f]+\/((\d+)-(\d+|staged)-(\d+)-(\d+)-([0-9a-f]{8})-[0-9a-f]+\.jsonl)$/;

export function parseChunkKey(key: string): Chunk | undefined {
  const [, name, generation, made, count, size, checksum = ""] = CHUNK_KEY.exec(key) ?? [];
  if (name === undefined) return undefined;
  const commit = made === "staged" ? undefined : Number(made);
  return { name, key, generation: Number(generation), commit, count: Number(count), size: Number(size), checksum };
}

// In a workspace.

export const FILES = "files/";
export const PACK = "cache/pack/";
/** An empty object at a file's path in here says that the file is executable. */
export const EXECUTABLE = "executable/";
/** Among a session's attachments: notes of those that an erasing call lets go of. */
export const RELEASED = "released/";
export const UPLOADS = "uploads/";
export const NOTICES = "notices/";
/** Its keys are built in version-keys.ts. */
export const VERSIONS = "versions/";
/** A notice says that work of some kind is under way. `place` is a digest of the path that it concerns. */
export const noticeKey = (kind: string, place: string, nonce: string): string => `${NOTICES}${kind}.${place}.${nonce}`;
export function parseNoticeKey(key: string): { kind: string; place: string } {
  const [kind = "", place = ""] = key.slice(NOTICES.length).split(".");
  return { kind, place };
}
export const keyOf = (path: string): string => FILES + path;
export const pathOf = (key: string): string => key.slice(FILES.length);
/** The key of a directory's marker, which is also the prefix of all that it holds. */
export const markerOf = (directory: string): string => keyOf(directory && `${directory}/`);
export const isMarker = (key: string): boolean => key.endsWith("/");
/** A shard of the search pack is named after the last path that it holds. */
export const shardKey = ({ last }: { last: string }): string => PACK + last;
export const lastPathOf = (shard: string): string => shard.slice(PACK.length);
/** Whether a workspace's folder holds our own objects, and not the user's files. */
export const isInternalFolder = (folder: string): boolean =>
  [PACK, EXECUTABLE, UPLOADS, NOTICES, VERSIONS].some((at) => at.startsWith(`${folder}/`));
export const uploadRecordKey = (id: string): string => `${UPLOADS}${id}.json`;
export const joinedUploadKey = (id: string): string => `${UPLOADS}${id}.joined`;
/** The id of the upload that an object in `uploads/` belongs to. */
export const uploadOf = (key: string): string => key.slice(UPLOADS.length).replace(/\.\w+$/, "");

/** The segment that names a folder which a shallow listing of `parent` gave. */
export const segmentIn = (parent: string, listed: string): string => listed.slice(parent.length).replace(/\/$/, "");

/** A key that sorts just after everything under `prefix`, since "0" follows "/". */
export const pastPrefix = (prefix: string): string => `${prefix.slice(0, -1)}0`;

/** A session's place in the bucket: its prefix and its user's, and the key segments of its three ids. */
export interface SessionAddress {
  prefix: string;
  userPrefix: string;
  tenant: string;
  user: string;
  segment: string;
}

/** An object in one of the folders at `prefix`: a log, or a workspace's files, cache or uploads. */
export interface Member {
  prefix: string;
  folder: string;
  name: string;
}

export type ParsedKey =
  | { type: "catalog"; session?: undefined; userPrefix: string; name: string }
  | ({ type: "shared workspace"; session?: undefined } & Member)
  | ({ type: "session part"; session: SessionAddress; part: PartName } & Member)
  | { type: "other"; session?: SessionAddress };

const IN_USER = /^(tenants\/([^/]+)\/users\/([^/]+)\/)(?:recent\/(.+)|sessions\/([^/]+)\/(.*))$/s;

/** The user in whose index a key, given from the bucket's root, lies. */
export const indexOwnerOf = (key: string): string | undefined =>
  /^tenants\/[^/]+\/users\/[^/]+\/(?=index\/)/.exec(key)?.[0];

export const isUserLife = (key: string): boolean => /^tenants\/[^/]+\/users\/[^/]+\/life$/.test(key);

const IN_SHARED_WORKSPACE = /^tenants\/[^/]+\/(?:users\/[^/]+\/)?workspaces\/[^/]+\//;

function memberAt(prefix: string, key: string): Member | undefined {
  const [, folder, name = ""] = /^([^/]+)\/(.*)$/s.exec(key.slice(prefix.length)) ?? [];
  return folder === undefined ? undefined : { prefix, folder, name };
}

/** What a key, given from the bucket's root, belongs to. */
export function parseKey(key: string): ParsedKey {
  const [workspace] = IN_SHARED_WORKSPACE.exec(key) ?? [];
  const shared = workspace && memberAt(workspace, key);
  if (shared) return { type: "shared workspace", ...shared };
  const [, userPrefix, tenant = "", user = "", name, segment = "", rest = ""] = IN_USER.exec(key) ?? [];
  if (!userPrefix) return { type: "other" };
  if (name) return { type: "catalog", userPrefix, name };
  const session = { prefix: userPrefix + sessionPrefix(segment), userPrefix, tenant, user, segment };
  const part = PART_NAMES.find((each) => rest.startsWith(SESSION_PARTS[each])) ?? "files";
  const member = memberAt(session.prefix + SESSION_PARTS[part], key);
  return member ? { type: "session part", session, part, ...member } : { type: "other", session };
}

/** The log that a key, given from the bucket's root, lies in. */
export function logOfKey(key: string): (Member & { kind: LogKind }) | undefined {
  const parsed = parseKey(key);
  if (parsed.type !== "session part") return undefined;
  return parsed.part === "history" || parsed.part === "state" ? { ...parsed, kind: parsed.part } : undefined;
}

/** The upload whose record lies at a key, given from the bucket's root. */
export function uploadOfKey(key: string): { workspace: string; id: string } | undefined {
  const parsed = parseKey(key);
  if (!("folder" in parsed) || logOfKey(key)) return undefined;
  const id = uploadOf(key.slice(parsed.prefix.length));
  return key === parsed.prefix + uploadRecordKey(id) ? { workspace: parsed.prefix, id } : undefined;
}
