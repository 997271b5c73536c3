import { abilitiesOf } from "../../bucket/abilities.ts";
import type { Scope } from "../../bucket/scope.ts";
import type { Precondition } from "../../contract/calls.ts";
import { hasCode } from "../../contract/errors.ts";
import type { Edit, EditResult } from "../../contract/files.ts";
import { checkLimit } from "../../contract/limits.ts";
import { keyOf } from "../../layout/keys.ts";
import { refuseClash } from "../clash.ts";
import { checkCondition, isConditional } from "../condition.ts";
import { contentTypeOf } from "../content-type.ts";
import { missing } from "../paths.ts";
import { fetchUpTo, listNotesAhead, SMALL_BYTES, sharingNotes, trackingOf } from "../versions/tracking.ts";
import { editBytes, isAppend } from "../writes/apply-edits.ts";
import { changeFile } from "./change.ts";
import { forget, type KnownFile, remember, remembered } from "./memory.ts";
import type { NextContent } from "./replace.ts";
import { contended, sending } from "./replacement.ts";

/** A write of bytes that are at hand, or an edit. */
export type Revision = Precondition &
  ({ content: Uint8Array; contentType: string; edits?: undefined } | { content?: undefined; edits: readonly Edit[] });

type Outcome = PromiseSettledResult<EditResult>;

/** A file as the revisions so far leave it. */
type Draft = Pick<KnownFile, "size" | "content" | "contentType">;

/** An edit holds the file, its result and the copy that is sent. */
const COPIES_HELD = 4;

function applied(scope: Scope, path: string, draft: Draft | null, revision: Revision): [Draft, replacements: number] {
  const { content, edits } = revision;
  if (content) return [{ size: content.length, content, contentType: revision.contentType }, 0];
  checkLimit(scope.runtime.limits, "textBytes", draft?.size ?? 0, `"${path}"`);
  const edited = editBytes(draft?.content ?? new Uint8Array(), edits, scope.runtime.limits, path);
  if (draft && edited.content === draft.content) return [draft, edited.replacements];
  const contentType = draft?.contentType ?? contentTypeOf(path);
  return [{ size: edited.content.length, content: edited.content, contentType }, edited.replacements];
}

/** Stores revisions of one file by one PUT, each on the result of the last, and answers each by itself. Never rejects. */
export async function storeRevisions(
  given: Scope,
  path: string,
  revisions: readonly Revision[],
  isWanted: (index: number) => boolean,
): Promise<Outcome[]> {
  const scope = sharingNotes(given, path);
  const { bucket, runtime } = scope;
  const [first] = revisions;
  const startsAfresh = !!first?.content && !isConditional(first);
  const needsContent = !startsAfresh && revisions.some(({ edits }) => edits);
  // A tracked write keeps what it replaces.
  const reads = needsContent || trackingOf(scope) !== undefined;
  const hasWrites = revisions.some(({ content }) => content);
  const mayCreate = revisions.some(({ edits }) => edits?.every(isAppend) ?? true);
  let release = (): void => {};
  let clash: Promise<unknown> | undefined;

  const findClash = (): Promise<unknown> =>
    refuseClash(scope, path).catch((error: unknown) => {
      if (hasCode(error, "is_a_directory", "not_a_directory")) return error;
      throw error;
    });

  async function read(): Promise<KnownFile | null> {
    release();
    const [file, done] = await fetchUpTo(
      scope,
      keyOf(path),
      needsContent ? runtime.limits.textBytes : SMALL_BYTES,
      COPIES_HELD,
    );
    release = done;
    return file;
  }

  async function readCurrent(): Promise<KnownFile | null> {
    forget(scope, path);
    clash = hasWrites ? findClash() : undefined;
    const notes = mayCreate ? listNotesAhead(scope) : undefined;
    return (await Promise.all([reads ? read() : bucket.head(keyOf(path)), clash, notes]))[0];
  }

  async function plan(file: KnownFile | null): Promise<NextContent<Outcome[]>> {
    if (!file && revisions.some(({ edits }) => edits?.every(isAppend))) clash ??= findClash();
    const clashed = await clash;
    let draft: Draft | null = file;
    const steps = revisions.map((revision, index): { draft: Draft; replacements: number } | { reason: unknown } => {
      try {
        // Once a caller is told that its outcome is unknown, no further attempt may store its change.
        if (!isWanted(index)) throw contended(path);
        if (!draft && revision.edits && !revision.edits.every(isAppend)) throw missing("file", path);
        if (clashed && (revision.content || !draft)) throw clashed;
        checkCondition(path, revision, file);
        const [next, replacements] = applied(scope, path, draft, revision);
        draft = next;
        return { draft, replacements };
      } catch (reason) {
        return { reason };
      }
    });
    const { content, contentType }: Partial<Draft> = draft ?? {};
    const outcomes = (etag: string): Outcome[] =>
      steps.map((step) => {
        if ("reason" in step) return { status: "rejected", reason: step.reason };
        // A state that a later revision replaced was never stored, so no condition may match its version.
        // safeguard: passing-version
        const version = step.draft === draft ? etag : `${runtime.clock.nonce()}-replaced`;
        return { status: "fulfilled", value: { version, replacements: step.replacements } };
      });
    if (draft === file || !content) return { answer: outcomes(file?.etag ?? "") };
    return {
      next: () => sending(bucket, path, content, contentType),
      result(stored) {
        remember(scope, { ...stored, content, storedAt: runtime.clock.now() });
        return outcomes(stored.etag);
      },
    };
  }

  try {
    const known = remembered(scope, path);
    // A PUT that wins proves that the path is a file, but only where it fails on a missing key.
    const isRemembered = !!known && (!reads || !!known.content) && (await abilitiesOf(bucket)).updateNeedsKey;
    const needsFile = needsContent || first?.ifVersion !== undefined;
    const repeatable = revisions.every((revision) => revision.content && !isConditional(revision));
    const seen = isRemembered ? known : undefined;
    const change = { path, readCurrent, plan, seen, isRemembered, needsFile, repeatable };
    return await changeFile(scope, { ...change, isEdit: needsContent });
  } catch (reason) {
    forget(scope, path);
    return revisions.map(() => ({ status: "rejected", reason }));
  } finally {
    release();
  }
}
