import { expect, test } from "vitest";
import { optionsFrom } from "../../functions/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";

const S3 = {
  S3_BUCKET: "main",
  S3_ENDPOINT: "http://127.0.0.1:9",
  AWS_ACCESS_KEY_ID: "id",
  AWS_SECRET_ACCESS_KEY: "key",
};

test("settings are read as a shell or wrangler.toml gives them, and an empty one is unset", async () => {
  const env = {
    HAVERSACK_RING: "3",
    HAVERSACK_URL: "",
    HAVERSACK_CORS_ORIGINS: "https://a.example.com/, http://localhost:5173",
    HAVERSACK_LIMITS: '{"entryBytes": 100}',
    HAVERSACK_JWKS_URL: "https://id.example.com/keys",
    HAVERSACK_JWT_CLAIMS: { tenant: "org_id" },
  };
  expect(await optionsFrom(env, memoryBucket)).toMatchObject({
    ring: 3,
    url: undefined,
    corsOrigins: ["https://a.example.com", "http://localhost:5173"],
    limits: { entryBytes: 100 },
    provider: { jwksUrl: "https://id.example.com/keys", claims: { tenant: "org_id" } },
  });
});

test("a tenant is placed in its own S3 bucket by configuration", async () => {
  const { bucket } = await optionsFrom({ ...S3, HAVERSACK_TENANT_BUCKETS: '{"big": "own"}' });
  const nameFor = async (tenant: string) =>
    (typeof bucket === "function" ? await bucket(tenant) : bucket).identity.split(" ")[1];
  expect(await Promise.all(["big", "small", "constructor"].map(nameFor))).toEqual(["own/", "main/", "main/"]);
});

test.each([
  [{}, "No R2 bucket is bound as BUCKET"],
  [{ S3_ENDPOINT: S3.S3_ENDPOINT }, "S3_BUCKET is not"],
  [{ ...S3, AWS_SECRET_ACCESS_KEY: "" }, "AWS_SECRET_ACCESS_KEY"],
  [{ HAVERSACK_TENANT_BUCKETS: '{"big": "OWN"}' }, "bound as OWN"],
  [{ HAVERSACK_RING: "0" }, "HAVERSACK_RING"],
  [{ HAVERSACK_LIMITS: '{"entrybytes": 1}' }, "entrybytes"],
  [{ HAVERSACK_LIMITS: "entryBytes=1" }, "HAVERSACK_LIMITS"],
  [{ HAVERSACK_CORS_ORIGINS: "example.com" }, "HAVERSACK_CORS_ORIGINS"],
  [{ HAVERSACK_JWKS_URL: "keys.json" }, "HAVERSACK_JWKS_URL"],
])("%j is refused by name", async (env, cause) => {
  await expect(optionsFrom(env)).rejects.toMatchObject({
    code: "misconfigured",
    message: expect.stringContaining(cause),
  });
});
