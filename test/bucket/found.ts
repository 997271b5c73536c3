import { NO_ABILITIES } from "../../src/bucket/abilities.ts";

const ALL = Object.fromEntries(Object.keys(NO_ABILITIES).map((name) => [name, true]));

/** The abilities of each backend that the tests run on. */
export const FOUND = {
  memory: ALL,
  disk: ALL,
  r2: { ...NO_ABILITIES, updateNeedsKey: true },
  s3: { ...NO_ABILITIES, updateNeedsKey: true, copy: true, copyIfSource: true },
  minio: { ...NO_ABILITIES, copy: true, copyIfSource: true, conditionalCompletion: true },
};
