// A Worker that drives one backend from inside workerd, and reports what it saw.
import { attempt, type Bucket, CREATE, OVERWRITE, replacing } from "../../src/bucket/bucket.ts";
import { probe } from "../../src/bucket/probe/probe.ts";
import { type R2Binding, r2Bucket } from "../../src/bucket/r2/r2.ts";
import { s3Bucket } from "../../src/bucket/s3/s3.ts";
import { toBytes, toText } from "../../src/contract/bytes.ts";

async function exercise(bucket: Bucket) {
  const etag = (await bucket.put("d/a é", toBytes("hello"), CREATE))?.etag ?? "";
  const stale = [];
  for (let round = 0; round < 40; round++) {
    stale.push((await attempt(bucket.put("d/a é", toBytes("x"), replacing("0")))).outcome);
  }
  const upload = await bucket.startUpload("parts");
  await bucket.completeUpload("parts", upload, [await bucket.putPart("parts", upload, 1, toBytes("p"))]);
  const seen = {
    verdict: await probe(bucket),
    // Half would be unsure if the connection that MinIO closes after a 412 were used again.
    mostlyLost: stale.filter((outcome) => outcome === "lost").length > 24 && !stale.includes("won"),
    unchanged: await bucket.getIfChanged("d/a é", etag),
    range: toText((await (await bucket.get("d/a é", { suffix: 3 }))?.bytes()) ?? new Uint8Array()),
    past: await bucket.get("d/a é", { offset: 5 }).catch((error) => error.fields),
    size: (await bucket.head("parts"))?.size,
    keys: (await bucket.list({ prefix: "d/" })).objects.map(({ key }) => key),
  };
  await bucket.delete(["d/a é", "parts"]);
  return { ...seen, deleted: await bucket.get("parts") };
}

async function serve(request: Request, bucket: Bucket) {
  const { pathname, searchParams } = new URL(request.url);
  if (pathname === "/identity") return new Response(bucket.identity);
  if (pathname === "/exercise") return Response.json(await exercise(bucket));
  if (pathname === "/bytes") return new Response(await (await bucket.get("file"))?.bytes());
  if (!request.body) return new Response((await bucket.get("file"))?.stream());
  const body = { stream: request.body, size: Number(searchParams.get("size")) };
  return new Response((await attempt(bucket.put("file", body, searchParams.has("new") ? CREATE : OVERWRITE))).outcome);
}

export default {
  fetch(request: Request, env: { BUCKET: R2Binding; S3?: string }) {
    const bucket = env.S3 ? s3Bucket(JSON.parse(env.S3)) : r2Bucket(env.BUCKET);
    return serve(request, bucket).catch((error) => new Response(`${error.code}: ${error.message}`));
  },
};
