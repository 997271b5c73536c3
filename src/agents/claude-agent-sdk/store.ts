import pLimit from "p-limit";
import type { User } from "../../contract/store.ts";
import { digestOf } from "../../wire/digest.ts";
import { pages } from "../../wire/steps.ts";
import { listedIds } from "../listed-ids.ts";
import { type Fold, type Summary, savedSummary, saveSummaryIfDue, summarise } from "./summaries.ts";
import { subpathsIn, type TranscriptEntry, type TranscriptKey, transcriptLog } from "./transcripts.ts";

/** Fits the Claude Agent SDK's `SessionStore`, with every optional method. */
export interface ClaudeSessionStore {
  append(key: TranscriptKey, entries: TranscriptEntry[]): Promise<void>;
  load(key: TranscriptKey): Promise<TranscriptEntry[] | null>;
  listSessions(projectKey: string): Promise<Omit<Summary, "data">[]>;
  listSessionSummaries(projectKey: string): Promise<Summary[]>;
  delete(key: TranscriptKey): Promise<void>;
  listSubkeys(key: Omit<TranscriptKey, "subpath">): Promise<string[]>;
}

const LOGS_AT_ONCE = 16;

/** The times are the logs' own, since the catalog's lag by up to 10 seconds and the SDK resumes the newest. */
async function listSessions(user: User, projectKey: string): Promise<Omit<Summary, "data">[]> {
  const log = transcriptLog({ projectKey });
  const listed: Omit<Summary, "data">[] = [];
  for await (const page of pages((cursor) => user.sessions({ cursor }))) {
    await pLimit(LOGS_AT_ONCE).map(listedIds(page), async (id) => {
      const info = await user.session(id).history(log).stat();
      if (info?.count) listed.push({ sessionId: id, mtime: Date.parse(info.updatedAt) });
    });
  }
  return listed;
}

async function deleteTranscript(user: User, key: TranscriptKey): Promise<void> {
  const session = user.session(key.sessionId);
  // The main transcript goes last, so that a delete which fails half way can be found and repeated.
  if (key.subpath === undefined) {
    const subpaths = await subpathsIn(session, key.projectKey);
    await pLimit(LOGS_AT_ONCE).map(subpaths, (subpath) => deleteTranscript(user, { ...key, subpath }));
    await savedSummary(session, key).delete();
  }
  await session.history(transcriptLog(key)).delete();
}

/**
 * One user's `SessionStore`. The SDK's session id is the session's id.
 *
 * @example
 * const options = { sessionStore: sessionStore(store.user({ tenant, user }), foldSessionSummary) };
 */
export function sessionStore(user: User, fold: Fold): ClaudeSessionStore {
  const lastAppends = new Map<string, Promise<unknown>>();
  const unconfirmed = new WeakMap<TranscriptEntry[], string>();

  async function storeOnce(key: TranscriptKey, entries: TranscriptEntry[]): Promise<void> {
    const session = user.session(key.sessionId);
    // Without a uuid, equal batches may both be meant. The SDK's own retry is told by its passing the same array.
    const hasUuid = entries.some(({ uuid }) => uuid);
    const idempotencyKey = hasUuid ? digestOf(entries) : (unconfirmed.get(entries) ?? crypto.randomUUID());
    unconfirmed.set(entries, idempotencyKey);
    const commit = await session.history(transcriptLog(key)).merge(entries, { idField: "uuid", idempotencyKey });
    if (key.subpath === undefined) await saveSummaryIfDue(session, key, fold, commit);
    unconfirmed.delete(entries);
  }

  return {
    async append(key, entries) {
      if (entries.length === 0) return;
      const queue = JSON.stringify([key.sessionId, transcriptLog(key)]);
      const store = (): Promise<void> => storeOnce(key, entries);
      const stored = lastAppends.get(queue)?.then(store, store) ?? store();
      lastAppends.set(queue, stored);
      await stored.finally(() => lastAppends.get(queue) === stored && lastAppends.delete(queue));
    },
    async load(key) {
      const { entries } = await user.session(key.sessionId).history<TranscriptEntry>(transcriptLog(key)).read();
      return entries.length ? entries : null;
    },
    listSessions: (projectKey) => listSessions(user, projectKey),
    listSessionSummaries: async (projectKey) =>
      pLimit(LOGS_AT_ONCE).map(await listSessions(user, projectKey), async ({ sessionId, mtime }) => {
        const { summary } = await summarise(user.session(sessionId), { projectKey, sessionId }, fold);
        return { ...summary, mtime };
      }),
    delete: (key) => deleteTranscript(user, key),
    listSubkeys: async ({ sessionId, projectKey }) => subpathsIn(user.session(sessionId), projectKey),
  };
}
