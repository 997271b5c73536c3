// A process that takes a folder, stores one object, and then stalls in the middle of replacing it.
import { OVERWRITE } from "../../src/bucket/bucket.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { toBytes } from "../../src/contract/bytes.ts";
import { streamFrom } from "../../src/wire/streams.ts";

async function* half() {
  yield toBytes("torn");
  console.log("stalled");
  await new Promise((resolve) => setTimeout(resolve, 120_000));
}

const bucket = diskBucket(process.argv[2]);
await bucket.put("a", toBytes("whole"), OVERWRITE);
await bucket.put("a", { stream: streamFrom(half()), size: 8 }, OVERWRITE);
