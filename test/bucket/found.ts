import { STORES } from "../support/abilities.ts";

/** The abilities of each backend that the tests run on. */
export const FOUND = {
  memory: STORES.s3,
  disk: STORES.s3,
  r2: STORES.r2,
  s3: { ...STORES.r2, copy: true, copyIfSource: true },
  minio: STORES.oldMinio,
};
