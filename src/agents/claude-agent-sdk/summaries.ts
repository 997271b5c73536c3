import type { Commit } from "../../contract/history.ts";
import type { State } from "../../contract/state.ts";
import type { Session } from "../../contract/store.ts";
import { digestOf } from "../../wire/digest.ts";
import { type TranscriptEntry, type TranscriptKey, transcriptLog } from "./transcripts.ts";

/** What the SDK shows of a session in a list. `mtime` is in milliseconds since the epoch. */
export interface Summary {
  sessionId: string;
  mtime: number;
  data: Record<string, unknown>;
}

/** The SDK's `foldSessionSummary`. */
export type Fold = (previous: Summary | undefined, key: TranscriptKey, entries: TranscriptEntry[]) => Summary;

/** The summary of a transcript's first `count` entries. `last` is a digest of the last of them. */
interface Folded {
  summary: Summary;
  count: number;
  last: string;
}

/** A summary is saved once in this many entries, so most appends are one commit and a listing folds only a few. */
const SAVE_EVERY = 64;

export const savedSummary = (session: Session, key: TranscriptKey): State<Folded> => session.state(transcriptLog(key));

/** Brings the saved summary up to date from the log. One that the log does not bear out is ignored. */
export async function summarise(session: Session, key: TranscriptKey, fold: Fold): Promise<Folded> {
  const log = session.history<TranscriptEntry>(transcriptLog(key));
  const foldFrom = async (saved: Folded | undefined): Promise<Folded> => {
    const { entries, count } = await log.read({ from: saved ? saved.count - 1 : 0 });
    const last = digestOf(entries.slice(-1));
    if (saved && digestOf(entries.splice(0, 1)) !== saved.last) return foldFrom(undefined);
    return { summary: fold(saved?.summary, key, entries), count, last };
  };
  return foldFrom((await savedSummary(session, key).get())?.value);
}

export async function saveSummaryIfDue(
  session: Session,
  key: TranscriptKey,
  fold: Fold,
  commit: Commit,
): Promise<void> {
  if (Math.floor(commit.first / SAVE_EVERY) === Math.floor(commit.count / SAVE_EVERY)) return;
  const folded = await summarise(session, key, fold);
  if (folded.count > 0) await savedSummary(session, key).put(folded);
}
