// `haversack/bucket`: what a backend of one's own is written with.
export { bytesOfBody, piecesOfBody } from "./body.ts";
export type {
  Abilities,
  Attributes,
  Body as BucketBody,
  Bucket,
  CopyOptions,
  FaultKind,
  ListPage,
  ListRequest,
  ObjectHead,
  ObjectInfo,
  Part,
  StoredObject,
  WriteMode,
} from "./bucket.ts";
export { BucketFault } from "./bucket.ts";
export { allows, chooseParts, invalidParts, resolveRange, unknownUpload } from "./rules.ts";
export type { RequestKind } from "./wrappers/counted.ts";
