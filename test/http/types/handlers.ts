// Only compiled, by answers.test.ts. An expected error that does not occur is itself an error.
import * as z from "zod";
import { content, empty, json, stepped, versioned } from "../../../functions/http/answers.ts";
import { publicRoute } from "../../../functions/route.ts";

const Page = z.object({ version: z.string(), items: z.array(z.object({ size: z.number().optional() })) });
const answers = { 200: Page, 206: "text/plain", 304: null } as const;
const route = { summary: "", access: "public", answers } as const;
const page = { version: "1", items: [{ size: 1 }] };

publicRoute("GET", "/", { ...route, handle: () => json(page) });
publicRoute("GET", "/", { ...route, handle: async ({ path }) => (path ? versioned(page) : empty(304)) });
publicRoute("GET", "/", { ...route, handle: () => content(206, "text/plain", "text") });
publicRoute("GET", "/", { ...route, answers: { 200: "*/*" }, handle: ({ path }) => content(200, path, "bytes") });

// @ts-expect-error: an undeclared status
publicRoute("GET", "/", { ...route, handle: () => empty(204) });
// @ts-expect-error: an undeclared status on one branch
publicRoute("GET", "/", { ...route, handle: async ({ path }) => (path ? json(page) : empty(204)) });
// @ts-expect-error: only one of the two statuses of a step is declared
publicRoute("GET", "/", { ...route, answers: { 204: null }, handle: () => stepped({}) });
// @ts-expect-error: a missing field
publicRoute("GET", "/", { ...route, handle: () => json({ version: "1" }) });
// @ts-expect-error: a field of another type
publicRoute("GET", "/", { ...route, handle: () => json({ ...page, version: 1 }) });
// @ts-expect-error: an undeclared field
publicRoute("GET", "/", { ...route, handle: () => versioned({ ...page, secret: "" }) });
// @ts-expect-error: an undeclared field in an array's items
publicRoute("GET", "/", { ...route, handle: () => json({ ...page, items: [{ size: 1, secret: "" }] }) });
// @ts-expect-error: unchecked text in place of the schema's JSON
publicRoute("GET", "/", { ...route, handle: () => content(200, "application/json", "{}") });
// @ts-expect-error: JSON in place of a media type
publicRoute("GET", "/", { ...route, answers: { 200: "text/plain" }, handle: () => json(page) });
// @ts-expect-error: another media type
publicRoute("GET", "/", { ...route, handle: () => content(206, "text/html", "text") });
// @ts-expect-error: a body where none is declared
publicRoute("GET", "/", { ...route, handle: () => content(304, "text/plain", "text") });
// @ts-expect-error: no body where one is declared
publicRoute("GET", "/", { ...route, handle: () => empty(200) });
// @ts-expect-error: a plain Response, of which the compiler knows nothing
publicRoute("GET", "/", { ...route, handle: () => Response.json(page) });
