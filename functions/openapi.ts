import * as z from "zod";
import { giversOf } from "../src/auth/access.ts";
import { type ErrorCode, STATUS_OF } from "../src/contract/errors.ts";
import type { Answers } from "./http/answers.ts";
import type { Route } from "./route.ts";

const Problem = z.looseObject({
  title: z.string(),
  status: z.number(),
  code: z.enum(Object.keys(STATUS_OF) as ErrorCode[]),
  detail: z.string(),
});

const REASONS: Record<string, string> = {
  202: "More is left: repeat the request with the cursor",
  206: "The range asked for",
  304: "Unchanged",
};

function jsonSchema(schema: z.ZodType): z.core.JSONSchema.BaseSchema {
  const { $schema: _, ...rest } = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
  return rest;
}

function contentOf(bodies: Record<string, z.ZodType | null>): object {
  const entries = Object.entries(bodies).map(([type, schema]) => [type, schema ? { schema: jsonSchema(schema) } : {}]);
  return Object.fromEntries(entries);
}

function responseOf(status: string, answer: Answers[number]): object {
  const description = REASONS[status] ?? (Number(status) < 400 ? "Done" : "Refused");
  if (answer instanceof z.ZodType) return { description, content: contentOf({ "application/json": answer }) };
  return { description, content: answer ? Object.fromEntries([answer].flat().map((type) => [type, {}])) : undefined };
}

function parametersOf({ path, query, headers = [] }: Route): object[] {
  const { properties = {}, required = [] } = query ? jsonSchema(query) : {};
  const text = { type: "string" };
  return [
    ...Array.from(path.matchAll(/\{(\w+)\}/g), ([, name]) => {
      return { name, in: "path", required: true, schema: name === "owner" ? { enum: ["user", "tenant"] } : text };
    }),
    ...Object.entries(properties).map(([name, schema]) => ({
      name,
      in: "query",
      required: required.includes(name),
      schema,
    })),
    ...headers.map((name) => ({ name, in: "header", schema: text })),
  ];
}

/** Any one of these will do. */
function securityOf(access: Route["access"]): object[] {
  if (access === "public" || access === "link") return [];
  return access === "token" ? [{ token: [] }] : giversOf(access).map((scope) => ({ token: [scope] }));
}

function operationOf(route: Route): object {
  const { method, path, summary, access, body, accepts, answers } = route;
  const bodies = body ? { "application/json": body } : accepts;
  return {
    operationId: `${method.toLowerCase()}${path.replace("/v1", "")}`.replace(/\W+(\w?)/g, (_, next) =>
      next.toUpperCase(),
    ),
    summary,
    security: securityOf(access),
    parameters: parametersOf(route),
    requestBody: bodies && { content: contentOf(bodies) },
    responses: {
      ...Object.fromEntries(Object.entries(answers).map(([status, answer]) => [status, responseOf(status, answer)])),
      default: { $ref: "#/components/responses/Problem" },
    },
  };
}

/** The OpenAPI 3.1 document of these routes, served at `url`. */
export function openApiOf(routes: readonly Route[], url: string): object {
  const paths: Record<string, object> = {};
  for (const route of routes)
    paths[route.path] = { ...paths[route.path], [route.method.toLowerCase()]: operationOf(route) };
  return {
    openapi: "3.1.0",
    info: { title: "Haversack", version: "1" },
    servers: [{ url }],
    paths,
    components: {
      securitySchemes: { token: { type: "http", scheme: "bearer", bearerFormat: "JWT" } },
      responses: { Problem: { description: "An error", content: contentOf({ "application/problem+json": Problem }) } },
    },
  };
}
