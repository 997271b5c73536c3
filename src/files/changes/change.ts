import { abilitiesOf } from "../../bucket/abilities.ts";
import type { ObjectHead } from "../../bucket/bucket.ts";
import { type Fence, type FencedWrite, type Scope, unfenced } from "../../bucket/scope.ts";
import { noting } from "../versions/tracked-changes.ts";
import { sharingNotes } from "../versions/tracking.ts";
import { isClaim } from "./claims.ts";
import { endNotice, graceIn, type Notice, postNotice } from "./notices.ts";
import { removeUnchanged } from "./remove.ts";
import { type KeyUpdate, replaceSeen } from "./replace.ts";
import { contended } from "./replacement.ts";

/** A change that stores a file or a marker. */
export interface FileUpdate<Found extends ObjectHead, Result> extends Omit<KeyUpdate<Found, Result>, "undo"> {
  /** It must not land once the file has been deleted, as an edit must not. */
  needsFile?: boolean;
  /** Its call cannot be made conditional, so it would land over a claim. */
  isUnconditional?: boolean;
}

async function removeIfOwn(scope: Scope, created: ObjectHead): Promise<void> {
  const found = await scope.bucket.head(created.key);
  const isOwn = found && !isClaim(found) && found.metadata?.write === created.metadata?.write;
  if (isOwn) await removeUnchanged(unfenced(scope), [found]);
}

/**
 * Every file and marker is stored from here, as every one is removed from `removeUnchanged`. Where the store's condition
 * would not keep the change apart from a delete, it gives notice before it looks.
 */
export async function changeFile<Found extends ObjectHead, Result>(
  scope: Scope,
  given: FileUpdate<Found, Result>,
): Promise<Result> {
  const { bucket, runtime } = scope;
  const { path, needsFile, isUnconditional } = given;
  let notice: Notice | undefined;
  const checkNotice = (): void => {
    if (notice && !notice.isFresh()) throw contended(path);
  };
  const change = noting(scope, { ...given, undo: (created) => created && removeIfOwn(scope, created) }, checkNotice);
  // safeguard: write-notice
  const givesNotice = isUnconditional || (needsFile && !(await abilitiesOf(bucket)).updateNeedsKey);
  if (!givesNotice) return replaceSeen(scope, change);

  let stores = false;
  const result = await replaceSeen<Found, Result>(scope, {
    ...change,
    seen: undefined,
    isRemembered: false,
    async readCurrent() {
      notice ??= postNotice(scope, "write", path);
      await notice.posted;
      return change.readCurrent();
    },
    async plan(file, found) {
      checkNotice();
      const plan = await change.plan(file, found);
      stores = "next" in plan;
      return plan;
    },
  }).catch(async (error: unknown) => {
    await endNotice(notice, error);
    throw error;
  });
  // Whoever made a claim that this change has replaced must still find the notice.
  // safeguard: notice-lingers
  const lingers = isUnconditional && stores;
  const ending = lingers ? runtime.clock.sleep(graceIn(scope)).then(() => endNotice(notice)) : endNotice(notice);
  // A change that is refused leaves nothing, for there may be no session.
  if (stores) runtime.defer(ending);
  else await ending;
  return result;
}

/** Several changes as one fenced write. `work` makes them in the scope that it is given. */
export function together<Result>(scope: Scope, work: (inner: Scope) => Promise<Result>): FencedWrite<Result> {
  const undos: (() => Promise<void> | undefined)[] = [];
  const fence: Fence = {
    ...unfenced(scope).fence,
    async write(read, decide) {
      const step = await decide(await read());
      if ("answer" in step) return step.answer;
      const result = await step.send();
      undos.push(() => step.undo?.(result));
      return result;
    },
  };
  async function undo(): Promise<void> {
    for (const each of undos) await each();
  }
  return { send: () => work(sharingNotes({ ...scope, fence })), undo };
}
