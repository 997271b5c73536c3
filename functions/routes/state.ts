import * as z from "zod";
import { etagOf, termsIn } from "../../src/wire/headers.ts";
import { content, isUnchanged, json, missing, notModified, versioned } from "../http/answers.ts";
import { decodeBody, readBytes } from "../http/body.ts";
import { sessionRoute } from "../route.ts";
import { Damaged, PAGE, Progress, RETRY_HEADERS } from "./schemas.ts";

export const stateRoutes = [
  sessionRoute("GET", "/state", {
    summary: "List a session's state documents",
    access: "read",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ names: z.array(z.string()), ...Damaged }) },
    handle: async ({ session, query }) => json(await session.states(query)),
  }),
  sessionRoute("GET", "/state/{name}", {
    summary: "Get a state document",
    access: "read",
    headers: ["If-None-Match"],
    answers: { 200: "application/json", 304: null },
    async handle({ session, params: { name = "" }, request }) {
      const { value, version } = (await session.state(name).raw.get()) ?? missing("such state document");
      if (isUnchanged(request, version)) return notModified(version);
      return content(200, "application/json", value, { ETag: etagOf(version) });
    },
  }),
  sessionRoute("PUT", "/state/{name}", {
    summary: "Create or replace a state document",
    access: "write",
    headers: ["If-Match", "If-None-Match", ...RETRY_HEADERS],
    accepts: { "application/json": null },
    answers: { 200: z.object({ version: z.string() }) },
    async handle({ session, params: { name = "" }, request, limits }) {
      const text = decodeBody(await readBytes(request, limits, "entryBytes"), "invalid_entry");
      // A file's last newline does not make its one line of JSON span two.
      return versioned(await session.state(name).raw.put(text.replace(/\r?\n$/, ""), termsIn(request.headers)));
    },
  }),
  sessionRoute("DELETE", "/state/{name}", {
    summary: "Delete a state document",
    access: "write",
    headers: ["If-Match", ...RETRY_HEADERS],
    answers: { 200: z.object({ deleted: z.literal(true) }) },
    async handle({ session, params: { name = "" }, request }) {
      const deleted = await session.state(name).delete(termsIn(request.headers));
      return deleted ? json({ deleted }) : missing("such state document");
    },
  }),
].flat();
