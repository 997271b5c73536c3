import { OVERWRITE } from "../../bucket/bucket.ts";
import type { Folder } from "../../bucket/scope.ts";
import { noticeKey, parseNoticeKey } from "../../layout/keys.ts";
import { CLOCK_SKEW_MS, TRUST_MS } from "../../layout/times.ts";
import { digestOf } from "../../wire/digest.ts";
import { listNotices } from "./notices.ts";

// A file that moves while a workspace is read can be missed at both of its paths, and no number of listings shows that
// it was not. So a move leaves a mark between its copies and its deletes. That stays until a later move has left its own.

/** A listing of the notices of moves shows their marks too, since this name starts with theirs. */
const MARK = "moved";

export const isMoveMark = ({ key }: { key: string }): boolean => parseNoticeKey(key).kind === MARK;

export async function leaveMoveMark({ bucket, runtime }: Folder): Promise<void> {
  await bucket.put(noticeKey(MARK, "", runtime.clock.nonce()), new Uint8Array(), OVERWRITE);
}

/** What a workspace showed of moves at one moment. */
export interface MovesSeen {
  at: number;
  /** A digest of the marks. */
  marks: string;
}

export async function lookAtMoves(workspace: Folder): Promise<MovesSeen> {
  const at = Math.floor(workspace.runtime.clock.now());
  const marks = (await listNotices(workspace, "move")).filter(isMoveMark);
  return { at, marks: digestOf(marks.map(({ key }) => key)) };
}

/**
 * Whether a move may have both copied and deleted a file between two looks. The sweep removes old marks, so a long time
 * counts as a move.
 */
export const mayHaveMoved = (before: MovesSeen, after: MovesSeen): boolean =>
  // safeguard: move-marks
  before.marks !== after.marks || after.at - before.at > TRUST_MS - 2 * CLOCK_SKEW_MS;
