import type { Route } from "../route.ts";

/** Each prefix, and the word for it in an operation's id. The first that fits counts. */
const PLACES: readonly [prefix: string, word: string][] = [
  ["/v1/sessions/{id}/notes/", "Notes"],
  ["/v1/sessions/{id}/attachments/", "Attachment"],
  ["/v1/sessions/{id}", "Session"],
  ["/v1/workspaces/{owner}/{name}", "Workspace"],
  ["/v1/links/{ticket}", "Linked"],
  ["/v1/shares/{ticket}", "Share"],
  ["/v1/admin", "Tenant"],
  ["/v1", ""],
  ["", ""],
];

const VERB_OF = { GET: "get", POST: "create", PUT: "put", PATCH: "update", DELETE: "delete" };

/** A path that ends in one of these says what is done. */
const VERBS = new Set(
  "commit copy discard fork merge move read redo restore revoke search switch undo unrevoke write".split(" "),
);

/** By method and the path below its prefix: the verb and the nouns, where the path alone would give poor ones. */
const NAMED: Record<string, string> = {
  "GET /openapi.json": "get open api",
  "GET /search": "search files",
  "GET /v1/search": "search sessions",
  "GET /history": "export history",
  "GET /history/entries": "read history",
  "GET /history/events": "follow history",
  "POST /history": "append history",
  "PATCH /history": "splice history",
  "POST /history/parts": "stage history part",
  "GET /state": "list states",
  "GET /{path}": "download file",
  "PUT /{path}": "upload file",
  "GET /files/{path}": "download file",
  "PUT /files/{path}": "write file",
  "PATCH /files/{path}": "edit file",
  "GET /stat/{path}": "get file info",
  "PATCH /stat/{path}": "update file info",
  "GET /lines/{path}": "read file lines",
  "GET /versions/{path}": "list file versions",
  "GET /directories/{path}": "list directory",
  "PUT /directories/{path}": "create directory",
  "POST /copy": "copy files",
  "POST /move": "move files",
  "POST /batch/read": "read files",
  "POST /batch/write": "write files",
  "POST /uploads/{path}": "start upload",
  "PUT /uploads/{path}": "put upload part",
  "PATCH /uploads/{path}": "complete upload",
  "DELETE /uploads/{path}": "abort upload",
  "POST /mcp": "call mcp",
  "GET /v1/admin/tenants": "list ids",
  "GET /usage/recorded": "get recorded usage",
  "DELETE /tenant": "erase",
  "DELETE /users/{user}": "erase user",
};

export const capitalized = (text: string): string =>
  text.replace(/(?:^|\W+)(\w)/g, (_, letter: string) => letter.toUpperCase());

export const singular = (noun: string): string =>
  noun
    .replace(/ies$/, "y")
    .replace(/ches$/, "ch")
    .replace(/(?<![su])s$/, "");

function wordsOf(method: Route["method"], rest: string): string[] {
  const segments = rest.split("/").filter(Boolean);
  const isParameter = (index: number): boolean => segments[index]?.startsWith("{") ?? false;
  const nouns = segments.flatMap((word, index) =>
    isParameter(index) ? [] : isParameter(index + 1) ? singular(word) : word,
  );
  const last = nouns.pop() ?? "";
  if (VERBS.has(last)) return [last, ...nouns];
  if (method === "POST") return [VERB_OF.POST, ...nouns, singular(last)];
  return [method === "GET" && singular(last) !== last ? "list" : VERB_OF[method], ...nouns, last];
}

export interface OperationName {
  /** Such as `editSessionFile`. It rests on the method and the path alone, so it lasts as long as they do. */
  id: string;
  /** Such as `EditFile`: the same in every place that has the operation, and the start of its schemas' names. */
  stem: string;
  /** Generators make one class for each tag. */
  tag: string;
}

export function operationName({ method, path }: Route): OperationName {
  const [prefix, place] = PLACES.find(([prefix]) => path.startsWith(prefix)) ?? ["", ""];
  const rest = path.slice(prefix.replace(/\/$/, "").length);
  const named = NAMED[`${method} ${path}`] ?? NAMED[`${method} ${rest}`];
  const [verb = "", ...words] = named?.split(" ") ?? wordsOf(method, rest);
  const nouns = capitalized(words.join(" "));
  return {
    id: verb + place + nouns,
    stem: capitalized(verb) + (nouns || place),
    tag: place || (prefix ? "User" : "Service"),
  };
}
