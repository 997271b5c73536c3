import * as z from "zod";
import { json, stepped } from "../http/answers.ts";
import { adminRoute } from "../route.ts";
import { PAGE, Progress, STEPS } from "./schemas.ts";

export const adminRoutes = [
  adminRoute("GET", "/users", {
    summary: "List the tenant's users",
    access: "admin",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ users: z.array(z.string()) }) },
    handle: async ({ tenant, query }) => json(await tenant.users(query)),
  }),
  adminRoute("GET", "/usage", {
    summary: "Count the bytes and objects of the tenant, or of one user; complete when there is no cursor",
    access: "admin",
    query: Progress.extend({ user: z.string().optional() }),
    answers: { 200: Progress.extend({ bytes: z.number(), objects: z.number() }) },
    handle: async ({ tenant, query }) => json(await tenant.usage({ ...query, stepwise: true })),
  }),
  adminRoute("DELETE", "/users/{user}", {
    summary: "Erase a user",
    access: "admin",
    query: Progress,
    answers: STEPS,
    async handle({ tenant, params: { user = "" }, query }) {
      return stepped(await tenant.eraseUser(user, { ...query, stepwise: true }));
    },
  }),
  adminRoute("DELETE", "/tenant", {
    summary: "Erase the tenant",
    access: "admin",
    query: Progress,
    answers: STEPS,
    handle: async ({ tenant, query }) => stepped(await tenant.erase({ ...query, stepwise: true })),
  }),
].flat();
