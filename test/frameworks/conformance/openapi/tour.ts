import { deepStrictEqual as same } from "node:assert";
import type { Client } from "openapi-fetch";
import type { components, paths } from "./generated.ts";

type Schemas = components["schemas"];

/** A host's use of the generated client. It is compiled against the generated types, and then run. */
export async function tour(api: Client<paths>): Promise<void> {
  const path = { id: "u1:t/7" };
  const params = { path };

  const appended = await api.POST("/v1/sessions/{id}/history", { params, body: [{ id: "a" }, ["b"], "c"] });
  const commit: Schemas["Commit"] | undefined = appended.data;
  same(commit?.count, 3);
  const guarded = { path, header: { "If-Match": commit?.version } };
  await api.PATCH("/v1/sessions/{id}/history", { params: guarded, body: { from: 2, entries: [4] } });
  const stale = await api.PATCH("/v1/sessions/{id}/history", { params: guarded, body: { from: 0 } });
  const page = await api.GET("/v1/sessions/{id}/history/entries", { params: { path, query: { last: 2 } } });
  same([page.data?.entries, page.data?.first], [[["b"], 4], 1]);
  same([stale.error?.code, stale.error?.version], ["precondition_failed", page.data?.version]);
  const lines = await api.GET("/v1/sessions/{id}/history", { params, parseAs: "text" });
  same([lines.data, lines.response.headers.get("Haversack-Count")], ['{"id":"a"}\n["b"]\n4\n', "3"]);
  const merged = await api.POST("/v1/sessions/{id}/history/merge", { params, body: { entries: [{ id: "a" }] } });
  same(merged.data?.count, 3);

  const state = { path: { ...path, name: "plan" } };
  await api.PUT("/v1/sessions/{id}/state/{name}", { params: state, body: { step: 1.5 } });
  same((await api.GET("/v1/sessions/{id}/state/{name}", { params: state })).data, { step: 1.5 });
  await api.PATCH("/v1/sessions/{id}", { params, body: { title: "Trip", metadata: { pinned: true } } });
  same(
    (await api.GET("/v1/sessions")).data?.sessions.map(({ id, title }) => [id, title]),
    [[path.id, "Trip"]],
  );

  const file = { path: { ...path, path: "docs/ö 1%.md" } };
  const raw = { bodySerializer: (body: string) => body, headers: { "Content-Type": "application/octet-stream" } };
  await api.PUT("/v1/sessions/{id}/files/{path}", { params: file, body: "one\n", ...raw });
  await api.PATCH("/v1/sessions/{id}/files/{path}", { params: file, body: { edits: [{ append: "two\n" }] } });
  const { data: info } = await api.GET("/v1/sessions/{id}/stat/{path}", { params: file });
  same([info?.path, info?.size, info?.contentType], [file.path.path, 8, "text/markdown"]);
  const range = { ...file, header: { Range: "bytes=4-6" } };
  same((await api.GET("/v1/sessions/{id}/files/{path}", { params: range, parseAs: "text" })).data, "two");
  await api.POST("/v1/sessions/{id}/batch/write", { params, body: { files: [{ path: "b.txt", content: "two" }] } });
  const root = await api.GET("/v1/sessions/{id}/directories/{path}", { params: { path: { ...path, path: "" } } });
  same(root.data?.entries.map(({ name }) => name).sort(), ["b.txt", "docs"]);
  const found = await api.GET("/v1/sessions/{id}/search", { params: { path, query: { pattern: "t+w o|^two" } } });
  same(found.data?.results.map(({ matches }) => matches[0]?.line).sort(), [1, 2]);
  const link = await api.POST("/v1/sessions/{id}/links", { params, body: { kind: "directory", path: "docs" } });
  same(typeof link.data?.url, "string");
  await api.GET("/v1/sessions/{id}/archive", { params, parseAs: "arrayBuffer" });

  // @ts-expect-error A position is a number.
  const wrong = await api.PATCH("/v1/sessions/{id}/history", { params: guarded, body: { from: "0" } });
  same(wrong.error?.code, "invalid_request");
  same((await api.DELETE("/v1/sessions/{id}", { params })).response.status, 204);
}
