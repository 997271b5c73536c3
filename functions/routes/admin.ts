import * as z from "zod";
import { json, noContent, stepped } from "../http/answers.ts";
import { adminRoute, operatorRoute } from "../route.ts";
import { PAGE, Progress, STEPS } from "./schemas.ts";

const USER = { user: z.string().optional().describe("One user, in place of the whole tenant.") };

const Policy = z
  .object({
    quotaBytes: z.number().optional(),
    overQuota: z.boolean().describe("Whether the recorded usage has reached the quota."),
    suspended: z.boolean(),
    revokedAt: z.string().optional().describe("Tokens and links that were issued before this time are void."),
    userRevokedAt: z.string().optional().describe("The same for the user that the request named."),
    revokedUsers: z.number().describe("How many users have a revocation of their own."),
  })
  .meta({ title: "TenantPolicy" });

export const adminRoutes = [
  operatorRoute("GET", "/tenants", {
    summary: "List the tenants in the bucket of the token's tenant",
    access: "operator",
    query: z.object(PAGE),
    answers: { 200: Progress.extend({ tenants: z.array(z.string()) }) },
    handle: async ({ listTenants, query }) => json(await listTenants(query)),
  }),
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
    query: Progress.extend(USER),
    answers: { 200: Progress.extend({ bytes: z.number(), objects: z.number() }) },
    handle: async ({ tenant, query }) => json(await tenant.usage({ ...query, stepwise: true })),
  }),
  adminRoute("GET", "/usage/recorded", {
    summary: "Get the usage that the sweep has recorded for the tenant, or for one user",
    access: "admin",
    query: z.object(USER),
    answers: {
      200: z.object({
        bytes: z.number(),
        objects: z.number(),
        asOf: z.string().optional().describe("Every write that was acknowledged before this time is counted."),
      }),
    },
    handle: async ({ tenant, query }) => json(await tenant.recordedUsage(query)),
  }),
  adminRoute("GET", "/policy", {
    summary: "Get the tenant's quota, suspension and revocations",
    access: "admin",
    query: z.object(USER),
    answers: { 200: Policy },
    handle: async ({ tenant, query }) => json(await tenant.policy(query)),
  }),
  adminRoute("PATCH", "/policy", {
    summary: "Set or lift the tenant's quota and suspension",
    access: "admin",
    body: z.strictObject({
      quotaBytes: z.number().nullable().optional().describe("Null removes the quota."),
      suspended: z.boolean().optional(),
    }),
    answers: { 200: Policy },
    handle: async ({ tenant, body }) => json(await tenant.setPolicy(body)),
  }),
  adminRoute("DELETE", "/policy", {
    summary: "Lift the quota, the suspension and every revocation",
    access: "admin",
    answers: { 204: null },
    handle: ({ tenant }) => tenant.deletePolicy().then(noContent),
  }),
  // The user is in the body, where a misspelt field is refused and cannot widen the call to the whole tenant.
  adminRoute("POST", "/revoke", {
    summary: "Void every token, link and share issued so far to the tenant, or to one user",
    access: "admin",
    body: z.strictObject(USER),
    answers: { 200: Policy },
    handle: async ({ tenant, body }) => json(await tenant.revoke(body)),
  }),
  adminRoute("POST", "/unrevoke", {
    summary: "Lift the revocation of the tenant, or of one user",
    access: "admin",
    body: z.strictObject(USER),
    answers: { 200: Policy },
    handle: async ({ tenant, body }) => json(await tenant.unrevoke(body)),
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
