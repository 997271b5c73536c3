import type { Bytes } from "../contract/bytes.ts";
import { bytesToStore, checkRange, falseIfKept } from "../contract/file-rules.ts";
import type { Uploads, Workspace, WrittenFile } from "../contract/files.ts";
import { parseFilePath, parsePath } from "../contract/paths.ts";
import { BUNDLE, fromBundle, toBundle } from "../wire/bundle.ts";
import { rangeHeader } from "../wire/headers.ts";
import { upload } from "../wire/upload.ts";
import { fileIn } from "./download.ts";
import { orNull, type Transport } from "./transport.ts";
import { remoteLabels } from "./versions.ts";

// Paths are parsed before they go into a URL, where fetch would resolve a `..` and reach another route.
const urlPath = (route: string, path: string): string => `/${route}/${encodeURIComponent(path).replaceAll("%2F", "/")}`;
const file = (route: string, path: string): string => urlPath(route, parseFilePath(path));
const directory = (path: string): string => urlPath("directories", parsePath(path));

function remoteUploads({ json }: Transport): Uploads {
  const repeat = "safe";
  return {
    async start(path, { contentType, size, ifAbsent, ifVersion } = {}) {
      const call = { path: file("uploads", path), query: { contentType, size }, terms: { ifAbsent, ifVersion } };
      return (await json<{ upload: string }>({ ...call, method: "POST", repeat })).upload;
    },
    async putPart(path, upload, part, content, size) {
      const body = await new Response(content as BodyInit).blob();
      return json({ method: "PUT", path: file("uploads", path), query: { upload, part, size }, body, repeat });
    },
    complete: async (path, upload, parts) =>
      json({ method: "PATCH", path: file("uploads", path), query: { upload }, json: { parts }, repeat }),
    async abort(path, upload) {
      await json({ method: "DELETE", path: file("uploads", path), query: { upload }, repeat });
    },
  };
}

/** A workspace over HTTP. A write that would do harm or answer wrongly if it came twice is never sent twice. */
export function remoteWorkspace(transport: Transport): Workspace {
  const { json, send, steps } = transport;
  const uploads = remoteUploads(transport);
  const removeDirectory: Workspace["removeDirectory"] = async (path, options = {}) =>
    steps({ method: "DELETE", path: directory(path), query: { recursive: options.recursive } }, options);
  const transfer =
    (path: string): Workspace["copy"] =>
    (from, to, options = {}) =>
      steps({ method: "POST", path, json: { from, to, overwrite: options.overwrite } }, options);
  return {
    ...remoteLabels(transport, remoteWorkspace),
    versions: async (path, query) => json({ path: file("versions", path), query }),
    uploads,
    async write(path, content, options = {}) {
      const { contentType, ifAbsent, ifVersion, signal } = options;
      const repeat = ifAbsent || ifVersion !== undefined ? undefined : "safe";
      const call = { path: file("files", path), query: { contentType }, terms: { ifAbsent, ifVersion }, signal };
      const whole = (body: Bytes): Promise<WrittenFile> => json({ ...call, method: "PUT", body, repeat });
      return upload(uploads, path, content, options, transport.limits.uploadBytes, whole);
    },
    async writeMany(files) {
      const body = toBundle(
        files.map(({ path, content, contentType, ifAbsent, ifVersion }) => ({
          path,
          contentType,
          ifAbsent,
          ifVersion,
          content: bytesToStore(content),
        })),
      );
      const call = { path: "/batch/write", headers: { "Content-Type": BUNDLE }, body };
      return (await json<{ files: WrittenFile[] }>({ ...call, method: "POST" })).files;
    },
    async read(path, { range, version, ifVersion = version } = {}) {
      if (range) checkRange(range);
      const call = { path: file("files", path), headers: range && { Range: rangeHeader(range) }, terms: { ifVersion } };
      return orNull(send(call, (response) => fileIn(response, parsePath(path))));
    },
    readMany: (paths) =>
      send({ method: "POST", path: "/batch/read", json: { paths }, repeat: "safe" }, async (response) =>
        fromBundle(new Uint8Array(await response.arrayBuffer())),
      ),
    readLines: async (path, query) => orNull(json({ path: file("lines", path), query })),
    stat: async (path) => orNull(json({ path: file("stat", path) })),
    async setExecutable(path, executable) {
      await json({ method: "PATCH", path: file("stat", path), json: { executable }, repeat: "safe" });
    },
    edit: async (path, edits, terms) => json({ method: "PATCH", path: file("files", path), json: { edits }, terms }),
    delete: async (path, { ifVersion } = {}) =>
      !!(await orNull(json({ method: "DELETE", path: file("files", path), terms: { ifVersion } }))),
    list: async (path = "", query = {}) => orNull(json({ path: directory(path), query })),
    async createDirectory(path) {
      await json({ method: "PUT", path: directory(path), repeat: "safe" });
    },
    deleteDirectory: async (path) => parsePath(path) !== "" && falseIfKept(removeDirectory(path)),
    removeDirectory,
    copy: transfer("/copy"),
    move: transfer("/move"),
    search: (query) => json({ path: "/search", query }),
    link: (path, options) => json({ method: "POST", path: "/links", json: { ...options, path }, repeat: "safe" }),
    zip: async (path = "") =>
      send({ path: urlPath("zip", parsePath(path)) }, ({ body }) => body as ReadableStream<Uint8Array>),
  };
}
