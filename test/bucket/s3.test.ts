import { createHash } from "node:crypto";
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { afterEach, describe, expect, it, onTestFinished, vi } from "vitest";
import { attempt, CREATE, OVERWRITE, replacing } from "../../src/bucket/bucket.ts";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { digest, namesIn } from "../../src/bucket/suite/bodies.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { MINIO_BIN, startMinio } from "../support/minio.ts";

const credentials = { accessKeyId: "test", secretAccessKey: "test" };
const body = toBytes("x");

/** A bucket whose endpoint gives the answers that no healthy store can be made to give. */
async function answering(answer: (response: ServerResponse, request: IncomingMessage) => void, prefix?: string) {
  const seen: { request: IncomingMessage; body: string }[] = [];
  const server = createServer(async (request, response) => {
    seen.push({ request, body: await text(request) });
    answer(response, request);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const endpoint = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
  return { bucket: s3Bucket({ bucket: "b", endpoint, credentials, prefix }), seen, server };
}

const failure = (status: number, code: string) => (response: ServerResponse) =>
  response.writeHead(status).end(`<Error><Code>${code}</Code><Message>arn:private</Message></Error>`);

afterEach(() => void vi.useRealTimers());

describe("settings", () => {
  const at = (endpoint: string, bucket = "b", prefix = "") => s3Bucket({ bucket, endpoint, credentials, prefix });

  it("give one identity to one place, however it is spelt, and another to any other", () => {
    const here = "http://127.0.0.1:1";
    expect(at(`${here}/`, "b", "/p").identity).toBe(at(here, "b", "p/").identity);
    const places = [at(here), at(here, "c"), at(`${here}1`), at(here, "b", "p"), at(`${here}/b`, "p")];
    expect(new Set(places.map(({ identity }) => identity)).size).toBe(places.length);
  });

  it("know that R2's endpoint throttles keys", () => {
    expect(at("https://account.eu.r2.cloudflarestorage.com/").throttlesKeys).toBe(true);
    expect(at("http://127.0.0.1:1").throttlesKeys).toBe(false);
  });

  it("are refused when they name no endpoint or bucket, or leave no room for a key", () => {
    expect(() => at("localhost:9000")).toThrow(/starts with https/);
    expect(() => at("http://127.0.0.1:1", "s3://b")).toThrow(/bare name/);
    expect(() => at("http://127.0.0.1:1", "b", "é".repeat(64))).toThrow(/at most 128 bytes/);
  });

  it("keep every key below the prefix", async () => {
    const { bucket, seen } = await answering(failure(404, "NoSuchKey"), "app");
    await bucket.get("a b");
    await expect(bucket.get("../a")).rejects.toMatchObject({ kind: "refused" });
    expect(seen.map(({ request }) => request.url?.split("?")[0])).toEqual(["/b/app/a%20b"]);
  });
});

describe("a conditional write", () => {
  it.each([
    [412, "PreconditionFailed", "lost"],
    [409, "ConditionalRequestConflict", "lost"],
    [404, "NoSuchKey", "lost"],
    [429, "TooManyRequests", "throttled"],
    [400, "RequestTimeout", "unsure"],
    [500, "InternalError", "unsure"],
    [409, "OperationAborted", "throttled"],
    [503, "SlowDown", "throttled"],
    [503, "SlowDownWrite", "unsure"],
    [503, "ServiceUnavailable", "unsure"],
  ])("that is answered %i %s is %s, and sent once", async (status, code, outcome) => {
    const { bucket, seen } = await answering(failure(status, code));
    expect(await attempt(bucket.put("a", body, replacing("e")))).toMatchObject({ outcome });
    expect(seen.map(({ request }) => request.headers["if-match"])).toEqual(['"e"']);
  });

  it("whose answer is lost is unsure, and sent once", async () => {
    const { bucket, seen } = await answering((response) => response.destroy());
    expect(await attempt(bucket.put("a", body, CREATE))).toMatchObject({ outcome: "unsure" });
    expect(seen).toHaveLength(1);
  });
});

describe("a store that fails", () => {
  it.each([
    [403, "AccessDenied"],
    [404, "NoSuchBucket"],
    [301, "PermanentRedirect"],
    [409, "ExistingObjectIsDirectory"],
    [501, "NotImplemented"],
  ])("with %i %s has refused, and is not quoted", async (status, code) => {
    const { bucket } = await answering(failure(status, code));
    for (const call of [
      () => bucket.get("a"),
      () => bucket.list({ prefix: "" }),
      () => bucket.put("a", body, CREATE),
    ]) {
      const fault = await call().catch((error) => error);
      expect(fault).toMatchObject({ kind: "refused", message: expect.stringContaining(`${status} ${code}`) });
      expect(fault.message).not.toContain("arn:private");
    }
  });

  it("on a locked object names the lock, and is not asked again", async () => {
    const { bucket } = await answering(failure(409, "ObjectLockedByBucketPolicy"));
    const fault = { kind: "refused", fields: { repeatable: false }, message: expect.stringContaining("lock") };
    await expect(attempt(bucket.put("a", body, replacing("e")))).rejects.toMatchObject(fault);
    const errors = "<DeleteResult><Error><Key>a</Key><Code>ObjectLockedByBucketPolicy</Code></Error></DeleteResult>";
    await expect((await answering((response) => response.end(errors))).bucket.delete(["a"])).rejects.toMatchObject(
      fault,
    );
  });

  it("on an object that is too large says so", async () => {
    const { bucket } = await answering(failure(400, "EntityTooLarge"));
    await expect(bucket.put("a", body, CREATE)).rejects.toMatchObject({ code: "limit_exceeded" });
  });

  it("to copy, inside a 200, has not copied", async () => {
    await expect((await answering(failure(200, "InternalError"))).bucket.copy("a", "b", CREATE)).rejects.toMatchObject({
      kind: "unsure",
    });
    expect(await (await answering(failure(200, "PreconditionFailed"))).bucket.copy("a", "b", CREATE)).toBeNull();
  });

  it("one request of a delete may have done the other", async () => {
    const { bucket } = await answering((response, { method }) =>
      method === "DELETE" ? failure(503, "SlowDown")(response) : response.end("<DeleteResult/>"),
    );
    await expect(bucket.delete(["b "])).rejects.toMatchObject({ kind: "throttled" });
    await expect(bucket.delete(["a", "b "])).rejects.toMatchObject({ kind: "unsure" });
  });

  it("with a web page is never read as empty, or as having stored anything", async () => {
    const { bucket } = await answering((response) => response.end("<html><body>Sign in</body></html>"));
    for (const call of [
      () => bucket.list({ prefix: "" }),
      () => bucket.get("a"),
      () => bucket.put("a", body, OVERWRITE),
    ]) {
      await expect(call()).rejects.toMatchObject({ code: "unavailable" });
    }
  });

  it("to answer is given up on", async () => {
    const { bucket, server } = await answering(() => {});
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const fault = bucket.get("a").catch((error) => error);
    await once(server, "request");
    vi.advanceTimersByTime(5000);
    expect(await fault).toMatchObject({ kind: "unsure", message: expect.stringContaining("within 5 s") });
  });

  it("to delete one key of many says so, though it answered 200", async () => {
    const errors = "<DeleteResult><Error><Key>b</Key><Code>AccessDenied</Code></Error></DeleteResult>";
    const { bucket, seen } = await answering((response) => response.end(errors));
    await expect(bucket.delete(["a", "b"])).rejects.toThrow("did not delete 1 of 2 objects: AccessDenied");
    expect(seen[0].request.headers["content-md5"]).toBe(createHash("md5").update(seen[0].body).digest("base64"));
  });
});

it("goes past an empty page of a listing", async () => {
  const object = "<Key>a+%2B</Key><Size>1</Size><ETag>e</ETag><LastModified>2027-01-01T00:00:00Z</LastModified>";
  const { bucket } = await answering((response, { url }) => {
    const page = url?.includes("continuation-token=more")
      ? `<IsTruncated>false</IsTruncated><EncodingType>url</EncodingType><Contents>${object}</Contents>`
      : "<IsTruncated>true</IsTruncated><NextContinuationToken>more</NextContinuationToken>";
    response.end(`<ListBucketResult>${page}</ListBucketResult>`);
  });
  expect(await namesIn(bucket)).toEqual(["a +"]);
});

if (MINIO_BIN) {
  it("on MinIO, reads what another tool stored compressed as it is", async () => {
    const { options, stop } = await startMinio();
    onTestFinished(stop);
    const [bucket, Body] = [s3Bucket(options), gzipSync("text ".repeat(100))];
    const other = new S3Client({ ...options, forcePathStyle: true });
    await other.send(new PutObjectCommand({ Bucket: options.bucket, Key: "a", Body, ContentEncoding: "gzip" }));
    expect(digest((await (await bucket.get("a"))?.bytes()) ?? body)).toBe(digest(Body));
  });
}
