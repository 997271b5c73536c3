import fc from "fast-check";
import { expect, test } from "vitest";
import { ROUTES } from "../../functions/routes/index.ts";
import { service } from "../support/service.ts";

const { paths, components } = await (await service().ask("GET", "/openapi.json")).json();
const operations = Object.values(paths).flatMap((methods) => Object.values(methods));

/** Every object inside a value, at any depth. */
const within = (value) =>
  Object.values(value).flatMap((inner) => (inner && typeof inner === "object" ? [inner, ...within(inner)] : []));

test("every route has an id of its own, made of a verb and nouns", () => {
  const ids = operations.map(({ operationId }) => operationId);
  expect(new Set(ids).size).toBe(ROUTES.length);
  expect(ids.filter((id) => !/^(?!post|patch)[a-z]+([A-Z][a-z]+){1,5}$/.test(id))).toEqual([]);
  const known = ["listSessions", "appendSessionHistory", "editNotesFile", "listWorkspaceDirectory", "eraseTenantUser"];
  expect(ids).toEqual(expect.arrayContaining(known));
});

test("every object has a name, every name is defined, and every number is whole", () => {
  const { schemas } = components;
  const parts = [...within(paths), ...Object.values(schemas).flatMap(within)];
  expect(parts.filter(({ type, properties }) => type === "object" && properties)).toEqual([]);
  expect(parts.filter(({ type }) => [type].flat().includes("number"))).toEqual([]);
  const used = [...parts, ...within(components.responses)].flatMap(({ $ref }) => /schemas\/(.*)/.exec($ref)?.[1] ?? []);
  expect(new Set(used)).toEqual(new Set(Object.keys(schemas)));
});

test("every body has a schema and a type that can be sent, and every answer its headers", () => {
  for (const { operationId, requestBody, responses } of operations) {
    const { default: _, ...answers } = responses;
    for (const { content = {} } of [requestBody ?? {}, ...Object.values(answers)]) {
      for (const media of Object.values(content)) expect(media, operationId).toHaveProperty("schema");
    }
    const types = Object.keys(requestBody?.content ?? {});
    expect(types, operationId).not.toContain("*/*");
    expect(types.indexOf("application/json"), operationId).toBeLessThan(1);
    for (const { headers } of Object.values(answers))
      expect(headers, operationId).toHaveProperty("Haversack-Request-Id");
  }
});

test("a window read as one JSON document is the window read as JSONL", async () => {
  const entry = fc.oneof(fc.jsonValue(), fc.constant("é\n".repeat(60_000)));
  const windows = fc.record({ last: fc.nat(8) }, { requiredKeys: [] });
  const property = fc.asyncProperty(fc.array(entry, { maxLength: 8 }), windows, async (entries, window) => {
    const { ask, client } = service();
    const log = client().session("a").history();
    for (const one of entries) await log.append([one]);
    const answer = await ask("GET", `/v1/sessions/a/history/entries?${new URLSearchParams(window)}`);
    expect(await answer.json()).toEqual(await log.read(window));
  });
  await fc.assert(property, { seed: 1, numRuns: 20 });
});

test("parameters and bodies come from the routes' own schemas", async () => {
  const { servers } = await (await service().ask("GET", "/openapi.json", { token: null })).json();
  expect(servers).toEqual([{ url: "http://haversack.test" }]);
  const { get, patch } = paths["/v1/sessions/{id}/history"];
  const schema = { type: "integer", format: "int64" };
  expect(get.parameters).toContainEqual({ name: "last", in: "query", required: false, schema });
  expect(patch.requestBody.content["application/json"].schema).toEqual({ $ref: "#/components/schemas/Splice" });
  expect(components.schemas.Splice.required).toEqual(["from"]);
});
