import { type SessionEvent, type SessionHeader, SessionId } from "@deepseek-ai/dsh-session";
import {
  type PersistenceBackend,
  SessionPersistenceRevision,
  type SessionPersistenceSnapshot,
  type StoredPrefix,
} from "@deepseek-ai/dsh-session-persistence";
import { LRUCache } from "lru-cache";
import pLimit from "p-limit";
import { HaversackError, hasCode } from "../../contract/errors.ts";
import { EMPTY_VERSION, type HistoryLog } from "../../contract/history.ts";
import { systemClock } from "../../wire/clock.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { pages } from "../../wire/steps.ts";
import { appendEvents, countStored, type End, headerIn, readEvents } from "./event-log.ts";
import type { PluginOptions } from "./locations.ts";

const LOGS_AT_ONCE = 16;

/** The storage under the harness's own coordinator, which batches, orders and repairs. A commit is never torn. */
export class LogBackend implements PersistenceBackend<never> {
  readonly name = "haversack";
  readonly #options: PluginOptions;
  /** Where this process's own last write left each log, which saves a read before the next. */
  readonly #ends = new LRUCache<SessionId, End>({ max: 1000 });

  constructor(options: PluginOptions) {
    this.#options = options;
  }

  loadStored(id: SessionId, signal?: AbortSignal): Promise<StoredPrefix<never> | undefined> {
    return this.loadStoredFrom(id, 0, signal);
  }

  async loadStoredFrom(id: SessionId, seq: number, signal?: AbortSignal): Promise<StoredPrefix<never> | undefined> {
    signal?.throwIfAborted();
    const { meta, events, version } = await readEvents(this.#log(id), id, seq);
    signal?.throwIfAborted();
    return meta && { meta, events, revision: this.#revision(id, version) };
  }

  async readStoredRevision(id: SessionId, signal?: AbortSignal): Promise<SessionPersistenceRevision | undefined> {
    signal?.throwIfAborted();
    const info = await this.#log(id).stat();
    return info?.count ? this.#revision(id, info.version) : undefined;
  }

  async appendBatch(meta: SessionHeader, events: readonly SessionEvent[]): Promise<void> {
    const [log, seq] = [this.#log(meta.id), events[0]?.seq ?? 0];
    const known = seq === 0 ? { version: EMPTY_VERSION, next: 0 } : this.#ends.get(meta.id);
    const afterReading = async (): Promise<End> => {
      const stored = await readEvents(log, meta.id, seq);
      const rest = events.slice(countStored(stored, meta, events));
      const end = { version: stored.version, next: stored.next };
      return rest.length ? appendEvents(log, stored.meta ? undefined : meta, rest, end) : end;
    };
    const end = await retry(this.#options.clock ?? systemClock, (isFirst) => {
      const isKnown = isFirst && known?.next === seq;
      const appending = isKnown ? appendEvents(log, seq === 0 ? meta : undefined, events, known) : afterReading();
      return appending.catch((error: unknown) => {
        if (!hasCode(error, "precondition_failed", "outcome_unknown")) throw error;
        return new TryAgain(new HaversackError("outcome_unknown", error.message), isFirst ? "at once" : 0);
      });
    });
    this.#ends.set(meta.id, end);
  }

  async commitRepair(meta: SessionHeader, _torn: undefined, closers: readonly SessionEvent[]): Promise<void> {
    if (closers.length === 0) return;
    // The coordinator reads the log again after a repair, and so sees what another replica has written instead.
    await this.appendBatch(meta, closers).catch((error: unknown) => {
      if (!hasCode(error, "history_changed")) throw error;
    });
  }

  async list(signal?: AbortSignal): Promise<SessionHeader[]> {
    return (await this.listSnapshots(signal)).map(({ header }) => header);
  }

  async listSnapshots(signal?: AbortSignal): Promise<SessionPersistenceSnapshot[]> {
    const { store, tenant, user } = this.#options;
    const listed = new Map<string, SessionPersistenceSnapshot>();
    signal?.throwIfAborted();
    for await (const { sessions } of pages((cursor) => store.user({ tenant, user }).sessions({ cursor, limit: 200 }))) {
      const snapshots = await pLimit(LOGS_AT_ONCE).map(sessions, ({ id }) => this.#snapshot(SessionId(id), signal));
      for (const snapshot of snapshots) if (snapshot) listed.set(snapshot.header.id, snapshot);
    }
    return [...listed.values()];
  }

  async #snapshot(id: SessionId, signal?: AbortSignal): Promise<SessionPersistenceSnapshot | undefined> {
    signal?.throwIfAborted();
    try {
      const { entries, version } = await this.#log(id).read({ from: 0, limit: 1 });
      const header = headerIn(entries[0], id);
      return header && { header, revision: this.#revision(id, version) };
    } catch (error) {
      // One log that cannot be read must not hide the others. Loading it names the fault.
      if (hasCode(error, "damaged", "unsupported_format")) return undefined;
      throw error;
    }
  }

  #log(session: SessionId): HistoryLog<unknown> {
    const { store, tenant, user } = this.#options;
    return store.user({ tenant, user, session }).session(session).history();
  }

  #revision(id: SessionId, version: string): SessionPersistenceRevision {
    return SessionPersistenceRevision(JSON.stringify([this.#options.tenant, this.#options.user, id, version]));
  }
}
