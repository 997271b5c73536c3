import * as z from "zod";
import { giversOf } from "../src/auth/access.ts";
import { type ErrorCode, STATUS_OF } from "../src/contract/errors.ts";
import { JSONL } from "../src/wire/headers.ts";
import type { Answers } from "./http/answers.ts";
import { headerOf, PROBLEM_HEADERS, requestHeadersOf, responseHeadersOf } from "./openapi/headers.ts";
import { NamedSchemas, type Schema } from "./openapi/named-schemas.ts";
import { capitalized, operationName } from "./openapi/operation-names.ts";
import type { Route } from "./route.ts";

const [text, count, flag] = [z.string().optional(), z.number().optional(), z.boolean().optional()];

const Problem = z.looseObject({
  title: z.string(),
  status: z.number(),
  code: z.enum(Object.keys(STATUS_OF) as ErrorCode[]),
  detail: z.string(),
  ...{ path: text, limit: text, kind: text, version: text, id: text, allow: text, leaseEndsAt: text, object: text },
  ...{ max: count, line: count, edit: count, size: count, retryAfter: count, format: count },
  ...{ missing: flag, repeatable: flag },
});

const REASONS: Record<string, string> = {
  202: "More is left: repeat the request with the cursor",
  206: "The range asked for",
  304: "Unchanged",
};

const JSON_TYPE = "application/json";

/** Without a schema, a generated client drops the body or takes it for JSON. */
function schemaOfType(type: string): Schema {
  if (type === JSON_TYPE) return { description: "Any JSON value." };
  return type === JSONL || type.startsWith("text/") ? { type: "string" } : { type: "string", format: "binary" };
}

/** The content of a body, with JSON first, since many generators take only the first type. */
function contentOf(bodies: [string, z.ZodType | null][], name: (schema: z.ZodType) => Schema): object {
  const ordered = bodies.sort(([a], [b]) => Number(b === JSON_TYPE) - Number(a === JSON_TYPE));
  return Object.fromEntries(ordered.map(([type, body]) => [type, { schema: body ? name(body) : schemaOfType(type) }]));
}

function bodiesIn(answer: Answers[number]): [string, z.ZodType | null][] {
  if (answer instanceof z.ZodType) return [[JSON_TYPE, answer]];
  return [answer ?? []].flat().map((type) => [type, null]);
}

const headersOf = (names: readonly string[]): object => Object.fromEntries(names.map((name) => [name, headerOf(name)]));

const PATH_PARAMETERS: Record<string, object> = {
  owner: { schema: { type: "string", enum: ["user", "tenant"] } },
  id: { description: "The session's id." },
  path: { description: "From the workspace's root, which is the empty path. Its slashes may be sent as `%2F`." },
};

function parametersOf(route: Route, { properties = {}, required = [] }: Schema): object[] {
  return [
    ...Array.from(route.path.matchAll(/\{(\w+)\}/g), ([, name = ""]) => {
      return { name, in: "path", required: true, schema: { type: "string" }, ...PATH_PARAMETERS[name] };
    }),
    ...Object.entries(properties).map(([name, field]) => {
      const { description, ...schema } = field as Schema;
      return { name, in: "query", required: required.includes(name), description, schema };
    }),
    ...requestHeadersOf(route).map((name) => ({ name, in: "header", ...headerOf(name) })),
  ];
}

/** Any one of these will do. */
function securityOf(access: Route["access"]): object[] {
  if (access === "public" || access === "link") return [];
  return access === "token" ? [{ token: [] }] : giversOf(access).map((scope) => ({ token: [scope] }));
}

function operationOf(route: Route, schemas: NamedSchemas): object {
  const { summary, access, query, body, accepts = body && { [JSON_TYPE]: body }, answers } = route;
  const { id, stem, tag } = operationName(route);
  const namedAs =
    (role: string) =>
    (schema: z.ZodType): Schema =>
      schemas.add(schema, stem + role, capitalized(id) + role);
  // A client would send the wildcard itself as the file's type.
  const taken = Object.entries(accepts ?? {}).map(([type, schema]): [string, z.ZodType | null] => {
    return [type === "*/*" ? "application/octet-stream" : type, schema];
  });
  const responses = Object.entries(answers).map(([status, answer]) => {
    const description = REASONS[status] ?? (Number(status) < 400 ? "Done" : "Refused");
    const content = answer ? contentOf(bodiesIn(answer), namedAs("Response")) : undefined;
    return [status, { description, headers: headersOf(responseHeadersOf(route, status, answer)), content }];
  });
  return {
    operationId: id,
    tags: [tag],
    summary,
    security: securityOf(access),
    parameters: parametersOf(route, query ? schemas.fieldsOf(query, stem) : {}),
    requestBody: accepts && { required: true, content: contentOf(taken, namedAs("Request")) },
    responses: { ...Object.fromEntries(responses), default: { $ref: "#/components/responses/Problem" } },
  };
}

/** The OpenAPI 3.1 document of these routes, served at `url`. */
export function openApiOf(routes: readonly Route[], url: string): object {
  const schemas = new NamedSchemas();
  const content = { "application/problem+json": { schema: schemas.add(Problem, "Problem") } };
  const paths: Record<string, object> = {};
  for (const route of routes) {
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route, schemas) };
  }
  return {
    openapi: "3.1.0",
    info: { title: "Haversack", version: "1" },
    servers: [{ url }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", bearerFormat: "JWT" } },
      responses: { Problem: { description: "An error", headers: headersOf(PROBLEM_HEADERS), content } },
      schemas: schemas.byName,
    },
  };
}
