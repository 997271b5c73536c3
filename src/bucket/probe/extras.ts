import { toBytes } from "../../contract/bytes.ts";
import { HaversackError } from "../../contract/errors.ts";
import { NO_ABILITIES } from "../abilities.ts";
import {
  type Abilities,
  type Attributes,
  BucketFault,
  type CopyOptions,
  CREATE,
  OVERWRITE,
  replacing,
  type WriteMode,
} from "../bucket.ts";
import { type Scratch, WRONG_ETAG } from "./scratch.ts";

// What a store may do. The calls are few, because a free Worker may make only 50 by fetch.

const BODY = toBytes("before");
const marked = (mark: string): Attributes => ({ contentType: `text/x-${mark}`, metadata: { mark } });

async function occupy({ bucket }: Scratch, key: string): Promise<string> {
  return (await bucket.put(key, BODY, OVERWRITE, marked("source")))?.etag ?? WRONG_ETAG;
}

async function keepsToMode(
  scratch: Scratch,
  etag: string,
  write: (mode: WriteMode) => Promise<unknown>,
): Promise<boolean> {
  return (
    (await scratch.fails(() => write(CREATE))) &&
    (await scratch.fails(() => write(replacing(WRONG_ETAG)))) &&
    scratch.lands(() => write(replacing(etag)))
  );
}

/** Each trial notes what it has seen as it goes, so that a later refusal takes nothing away. */
type Trial = (scratch: Scratch, seen: Abilities) => Promise<void>;

const tryUpdate: Trial = async (scratch, seen) => {
  const key = scratch.key("can-update");
  seen.updateNeedsKey = await scratch.fails(() => scratch.bucket.put(key, BODY, replacing(WRONG_ETAG)));
};

const tryDelete: Trial = async (scratch, seen) => {
  const { deleteIf } = scratch.bucket;
  if (!deleteIf) return;
  const key = scratch.key("can-delete");
  const etag = await occupy(scratch, key);
  seen.conditionalDelete =
    (await scratch.fails(() => deleteIf(key, WRONG_ETAG))) && (await scratch.lands(() => deleteIf(key, etag)));
};

const tryCopy: Trial = async (scratch, seen) => {
  const { copy, head } = scratch.bucket;
  if (!copy) return;
  const source = scratch.key("can-copy");
  const etag = await occupy(scratch, source);
  const copyTo = (name: string, mode: WriteMode, options?: CopyOptions): Promise<unknown> =>
    copy(source, scratch.key(`can-copy-${name}`), mode, options);

  /** The ETag of a copy that came out right. A store that knows no copy may store the request's empty body. */
  async function copyMarked(mark: string, options?: CopyOptions): Promise<string | undefined> {
    await scratch.lands(() => copyTo(mark, OVERWRITE, options));
    const made = await head(scratch.key(`can-copy-${mark}`));
    const isRight = made?.size === BODY.length && made.contentType === marked(mark).contentType;
    return isRight && made.metadata?.mark === mark ? made.etag : undefined;
  }

  const [kept, replaced] = await together([copyMarked("source"), copyMarked("other", { attributes: marked("other") })]);
  if (!kept || !replaced) return;
  seen.copy = true;
  const trySource = async (): Promise<void> => {
    seen.copyIfSource =
      (await scratch.fails(() => copyTo("stale", OVERWRITE, { sourceEtag: WRONG_ETAG }))) &&
      (await scratch.lands(() => copyTo("fresh", OVERWRITE, { sourceEtag: etag })));
  };
  const tryTarget = async (): Promise<void> => {
    seen.copyIfTarget =
      (await keepsToMode(scratch, kept, (mode) => copyTo("source", mode))) &&
      (await scratch.lands(() => copyTo("free", CREATE)));
  };
  await together([trySource(), tryTarget()]);
};

const tryCompletion: Trial = async (scratch, seen) => {
  const { startUpload, putPart, completeUploadIf, abortUpload } = scratch.bucket;
  if (!completeUploadIf) return;
  const key = scratch.key("can-complete");
  const etag = await occupy(scratch, key);
  const upload = await startUpload(key);
  try {
    const parts = [await putPart(key, upload, 1, toBytes("after"))];
    seen.conditionalCompletion = await keepsToMode(scratch, etag, (mode) => completeUploadIf(key, upload, parts, mode));
  } finally {
    if (!seen.conditionalCompletion) await abortUpload(key, upload).catch(() => {});
  }
};

/** As `Promise.all`, but nothing is still being written when it fails. */
const together = <T>(work: Promise<T>[]): Promise<T[]> => Promise.allSettled(work).then(() => Promise.all(work));

/** No ability is needed, so a trial that fails only counts against its own. If that may pass, `unsettled` is set. */
export async function tryExtras(scratch: Scratch): Promise<{ abilities: Abilities; unsettled?: true }> {
  const abilities = { ...NO_ABILITIES };
  let unsettled = false;
  function note(fault: unknown): void {
    if (!(fault instanceof HaversackError)) throw fault;
    unsettled ||= fault instanceof BucketFault && fault.kind !== "refused";
  }
  await together([tryUpdate, tryDelete, tryCopy, tryCompletion].map((trial) => trial(scratch, abilities).catch(note)));
  return unsettled ? { abilities, unsettled } : { abilities };
}
