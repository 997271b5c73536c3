import { S3Client } from "@aws-sdk/client-s3";
import pLimit from "p-limit";
import type { Rig, S3 } from "../rig/rig.ts";
import type { Calls, Contender } from "./contender.ts";

// Every rival's SDK skips the checksums that Haversack skips, and has enough attempts to get past R2's limit on a key.
process.env.AWS_REQUEST_CHECKSUM_CALCULATION = "WHEN_REQUIRED";
process.env.AWS_RESPONSE_CHECKSUM_VALIDATION = "WHEN_REQUIRED";
process.env.AWS_MAX_ATTEMPTS = "20";

/** One for each endpoint, so that no timed call pays for setting it up. */
export function perEndpoint<T>(make: (s3: S3) => T): (s3: S3) => T {
  const made = new Map<string, T>();
  return (s3) => made.get(s3.endpoint) ?? (made.set(s3.endpoint, make(s3)).get(s3.endpoint) as T);
}

export const sdkFor = perEndpoint((s3) => new S3Client({ ...s3, forcePathStyle: true }));

/** Within one instance, appends take turns: without that, a store that rewrites one object loses or repeats work. */
export function inTurn(append: Calls["append"]): Calls["append"] {
  const turn = pLimit(1);
  return (entries) => turn(append, entries);
}

/** A peer or a baseline, whose sessions are seeded through its own calls. */
export function rival(name: string, rig: Rig, calls: (s3: S3, id: string) => Partial<Calls>): Contender {
  return {
    name,
    open: (id, instance = 0) => calls(rig.through(instance), id),
    async seed({ entries = [], files = {} }) {
      const id = crypto.randomUUID();
      const { append, write } = calls(rig.direct, id);
      if (entries.length) await append?.(entries);
      await pLimit(8).map(Object.entries(files), ([path, content]) => write?.(path, content));
      return id;
    },
  };
}
