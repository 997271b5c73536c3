import type { Context } from "@deepseek-ai/cordis";
import type { SessionEvent, SessionHeader, SessionId, SessionPreparation } from "@deepseek-ai/dsh-session";
import {
  DEFAULT_PREPARED_SESSION_CACHE_SIZE,
  DEFAULT_WRITE_BATCH_MAX_DELAY_MS,
  PersistenceCoordinator,
  type SessionInspection,
  SessionPersistence,
  type SessionPersistenceSnapshot,
} from "@deepseek-ai/dsh-session-persistence";
import { LogBackend } from "./backend.ts";
import type { PluginOptions } from "./locations.ts";

/**
 * DeepSeek Harness's `ctx.sessionPersistence`. A session's events go to the main log of the session with its id.
 *
 * @example
 * await ctx.plugin(HaversackPersistence, { store, tenant: "acme", user: "u1" });
 */
export class HaversackPersistence extends SessionPersistence {
  static readonly inject = ["sessions"];
  readonly supportsRawArtifacts = false;
  private readonly backend: LogBackend;
  private readonly coordinator: PersistenceCoordinator<never>;

  constructor(ctx: Context, options: PluginOptions & { writeBatchMaxDelayMs?: number }) {
    super(ctx);
    this.backend = new LogBackend(options);
    this.coordinator = new PersistenceCoordinator(this.ctx, this.backend, {
      preparedSessionCacheSize: DEFAULT_PREPARED_SESSION_CACHE_SIZE,
      writeBatchMaxDelayMs: options.writeBatchMaxDelayMs ?? DEFAULT_WRITE_BATCH_MAX_DELAY_MS,
    });
  }

  locate(): undefined {
    return undefined;
  }

  create(meta: SessionHeader): Promise<void> {
    return this.coordinator.create(meta);
  }

  append(id: SessionId, events: readonly SessionEvent[]): Promise<void> {
    return this.coordinator.append(id, events);
  }

  override prepare(id: SessionId, signal?: AbortSignal): Promise<SessionPreparation> {
    return this.coordinator.prepare(id, signal);
  }

  load(id: SessionId): Promise<SessionInspection> {
    return this.coordinator.load(id);
  }

  inspect(id: SessionId, signal?: AbortSignal): Promise<SessionInspection> {
    return this.coordinator.inspect(id, signal);
  }

  readFrom(id: SessionId, seq: number, signal?: AbortSignal): Promise<{ meta: SessionHeader; events: SessionEvent[] }> {
    return this.coordinator.readFrom(id, seq, signal);
  }

  list(signal?: AbortSignal): Promise<SessionHeader[]> {
    return this.backend.list(signal);
  }

  listSnapshots(signal?: AbortSignal): Promise<SessionPersistenceSnapshot[]> {
    return this.backend.listSnapshots(signal);
  }
}
