import * as z from "zod";
import { CLAIM_NAMES } from "../src/auth/claims.ts";
import type { Bucket } from "../src/bucket/bucket.ts";
import { STEP_CALLS } from "../src/bucket/budget.ts";
import { type R2Binding, r2Bucket } from "../src/bucket/r2/r2.ts";
import { HaversackError } from "../src/contract/errors.ts";
import { DEFAULT_LIMITS } from "../src/contract/limits.ts";
import type { SweepOptions } from "../src/operations/sweep/sweep.ts";
import type { AppOptions } from "./options.ts";

/** A Worker's bindings and variables, or `process.env`. */
export type Environment = Readonly<Record<string, unknown>>;

/** wrangler.toml can give a table; a shell gives its JSON. */
function fromJson(value: unknown): unknown {
  try {
    return typeof value === "string" ? JSON.parse(value) : value;
  } catch {
    return value;
  }
}

const keysOf = <T extends object>(table: T): z.ZodEnum<{ [K in keyof T & string]: K }> =>
  z.enum(Object.keys(table) as (keyof T & string)[]);

const text = z.string();
const webUrl = z.url({ protocol: /^https?$/ });
const origin = z.union([z.literal("*"), webUrl.transform((url) => new URL(url).origin)]);

const Settings = z
  .object({
    HAVERSACK_SECRET: text,
    HAVERSACK_PREVIOUS_SECRET: text,
    HAVERSACK_JWKS_URL: webUrl,
    HAVERSACK_JWT_ISSUER: text,
    HAVERSACK_JWT_AUDIENCE: text,
    HAVERSACK_JWT_CLAIMS: z.preprocess(fromJson, z.partialRecord(keysOf(CLAIM_NAMES), text)),
    HAVERSACK_URL: webUrl,
    HAVERSACK_CORS_ORIGINS: z.preprocess((list) => String(list).match(/[^\s,]+/g), z.array(origin)),
    HAVERSACK_LIMITS: z.preprocess(fromJson, z.partialRecord(keysOf(DEFAULT_LIMITS), z.int().positive())),
    HAVERSACK_RING: z.coerce.number().int().min(1),
    HAVERSACK_SUBREQUESTS: z.coerce.number().int().min(50),
    HAVERSACK_TENANT_BUCKETS: z.preprocess(fromJson, z.record(text, text)),
    HAVERSACK_IDLE_SECONDS: z.coerce.number().int().min(60),
    HAVERSACK_SWEEP_CALLS: z.coerce.number().int().min(1),
    S3_BUCKET: text,
    S3_ENDPOINT: text,
    S3_PREFIX: text,
    AWS_REGION: text,
    AWS_ACCESS_KEY_ID: text,
    AWS_SECRET_ACCESS_KEY: text,
    AWS_SESSION_TOKEN: text,
  })
  .partial();

type Settings = z.output<typeof Settings>;

/** The variables that configure the service. */
export const SETTING_NAMES: readonly string[] = Object.keys(Settings.shape);

function misconfigured(message: string): never {
  throw new HaversackError("misconfigured", message);
}

/** An empty variable counts as one that is not set. */
export function settingsIn(env: Environment): Settings {
  const given = SETTING_NAMES.filter((name) => env[name] !== "").map((name) => [name, env[name]]);
  const { data, error } = Settings.safeParse(Object.fromEntries(given), { jitless: true });
  return data ?? misconfigured(error.issues.map(({ path, message }) => `${path.join(".")}: ${message}.`).join(" "));
}

async function s3Named(bucket: string, settings: Settings): Promise<Bucket> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = settings;
  if (!accessKeyId !== !secretAccessKey) misconfigured("Set both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.");
  const { S3_ENDPOINT: endpoint, S3_PREFIX: prefix, AWS_REGION: region, AWS_SESSION_TOKEN: sessionToken } = settings;
  const credentials = accessKeyId && secretAccessKey ? { accessKeyId, secretAccessKey, sessionToken } : undefined;
  // Loaded here, so that a Worker on R2 never pays for starting the SDK.
  const { s3Bucket } = await import("../src/bucket/s3/s3.ts");
  return s3Bucket({ bucket, endpoint, region, prefix, credentials });
}

function r2Named(name: string, env: Environment, advice = ""): Bucket {
  const binding = env[name];
  if (typeof binding !== "object" || !binding) misconfigured(`No R2 bucket is bound as ${name}.${advice}`);
  return r2Bucket(binding as R2Binding);
}

interface Buckets {
  /** For every tenant without a bucket of its own. */
  shared: Bucket;
  byTenant: ReadonlyMap<string, Bucket>;
}

/** The deployment's buckets: on S3 when `S3_BUCKET` is set, and otherwise R2 bindings, or `fallback`. */
async function bucketsIn(env: Environment, settings: Settings, fallback?: () => Bucket): Promise<Buckets> {
  const { S3_BUCKET, S3_ENDPOINT, HAVERSACK_TENANT_BUCKETS = {} } = settings;
  if (S3_ENDPOINT && !S3_BUCKET) misconfigured("S3_ENDPOINT is set but S3_BUCKET is not.");
  const byTenant = new Map<string, Bucket>();
  for (const [tenant, name] of Object.entries(HAVERSACK_TENANT_BUCKETS)) {
    byTenant.set(tenant, S3_BUCKET ? await s3Named(name, settings) : r2Named(name, env));
  }
  if (S3_BUCKET) return { shared: await s3Named(S3_BUCKET, settings), byTenant };
  return { shared: fallback?.() ?? r2Named("BUCKET", env, " Bind one, or set S3_BUCKET."), byTenant };
}

/** The app's options, from the environment. `fallback` gives the bucket to use when no S3 bucket is set. */
export async function optionsFrom(env: Environment, fallback?: () => Bucket): Promise<AppOptions> {
  const settings = settingsIn(env);
  const { shared, byTenant } = await bucketsIn(env, settings, fallback);
  const { HAVERSACK_JWKS_URL: jwksUrl, HAVERSACK_JWT_ISSUER: issuer, HAVERSACK_JWT_AUDIENCE: audience } = settings;
  return {
    bucket: (tenant) => byTenant.get(tenant) ?? shared,
    secret: settings.HAVERSACK_SECRET,
    previousSecret: settings.HAVERSACK_PREVIOUS_SECRET,
    provider: jwksUrl ? { jwksUrl, issuer, audience, claims: settings.HAVERSACK_JWT_CLAIMS } : undefined,
    url: settings.HAVERSACK_URL,
    corsOrigins: settings.HAVERSACK_CORS_ORIGINS,
    limits: settings.HAVERSACK_LIMITS,
    ring: settings.HAVERSACK_RING,
    rateLimiter: env.RATE_LIMITER as AppOptions["rateLimiter"],
    subrequests: settings.HAVERSACK_SUBREQUESTS,
  };
}

/** What to sweep: the options for each of the deployment's buckets, which share one invocation's calls. */
export async function sweepsIn(env: Environment, fallback?: () => Bucket): Promise<SweepOptions[]> {
  const settings = settingsIn(env);
  const { shared, byTenant } = await bucketsIn(env, settings, fallback);
  const buckets = new Map([shared, ...byTenant.values()].map((bucket) => [bucket.identity, bucket]));
  return Array.from(buckets.values(), (bucket) => ({
    bucket,
    idleSeconds: settings.HAVERSACK_IDLE_SECONDS,
    maxCalls: Math.ceil((settings.HAVERSACK_SWEEP_CALLS ?? STEP_CALLS) / buckets.size),
    // A larger step is for the due list. The audit never ends, so it would use whatever it was given.
    auditCalls: Math.ceil(STEP_CALLS / buckets.size),
    limits: settings.HAVERSACK_LIMITS,
    ring: settings.HAVERSACK_RING,
  }));
}
