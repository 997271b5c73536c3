import { hasCode } from "../../../contract/errors.ts";
import type { StoredValue } from "../../../contract/history.ts";
import { untilUncontended } from "../../contention.ts";
import type { RunContext } from "../context.ts";
import { FOLLOWED_MS, leaseAfter, paceAt, RELOAD_MS, RENEW_AT } from "../pace.ts";
import type { Message, TokenUsage } from "../protocol.ts";
import type { Audience, Lease } from "../thread/values.ts";

const BATCH_CHARACTERS = 512 * 1024;

/** A run that ends within this time of a tool's call or result needs no commit but its last. */
const GATHER_MS = 50;

/** What the recorder tells the run. */
export interface Listener {
  usage(): TokenUsage;
  renewed(): void;
  stopped(): void;
  lost(): void;
}

/** Keeps a run's lease and records its events, beside the stream and never in its way. */
export class Recorder<M extends Message, E, X> {
  /** As JSON, since a framework may change an event after it has emitted it. */
  readonly #events: string[] = [];
  readonly #context: RunContext<M, E, X>;
  readonly #listener: Listener;
  readonly #began: number;
  readonly #closing = new AbortController();
  #wake = new AbortController();
  #lease: StoredValue<Lease>;
  #audience: StoredValue<Audience>;
  #recorded = 0;
  /** When the last commit that won was sent, and when the run last learnt what others ask of it. */
  #renewedAt: number;
  #informedAt: number;
  #heldUntil: number;
  /** How long the last commit took. */
  #latency: number;
  #wantedAt = Number.POSITIVE_INFINITY;
  #followedUntil = Number.NEGATIVE_INFINITY;
  /** Set while the browser's leaving is still to be recorded. */
  #leaving: ((isSettled: boolean) => void) | undefined;

  /** `lease` is as the opening commit, which was sent at `sentAt`, left it. */
  constructor(context: RunContext<M, E, X>, listener: Listener, lease: StoredValue<Lease>, sentAt: number) {
    this.#context = context;
    this.#listener = listener;
    this.#lease = lease;
    this.#audience = { value: {}, version: lease.version };
    this.#began = this.#renewedAt = this.#informedAt = sentAt;
    this.#heldUntil = sentAt + context.leaseMs;
    this.#latency = context.clock.now() - sentAt;
  }

  get lease(): StoredValue<Lease> {
    return this.#lease;
  }

  /** Whether no other replica can have taken the run for dead. */
  get holdsLease(): boolean {
    return this.#context.clock.now() < this.#heldUntil;
  }

  get #isFollowed(): boolean {
    return this.#context.clock.now() < this.#followedUntil;
  }

  events(from = 0, to?: number): E[] {
    return this.#events.slice(from, to).map((json) => JSON.parse(json));
  }

  /** The unrecorded events before `end`, with neighbours joined. */
  #batch(end: number): E[] {
    const batch: E[] = [];
    for (const event of this.events(this.#recorded, end)) {
      const joined = batch.length ? this.#context.adapter.protocol.join(batch.at(-1) as E, event) : undefined;
      if (joined) batch.pop();
      batch.push(joined ?? event);
    }
    return batch;
  }

  /** What followers lack, if there are any and it fits one commit. */
  lastBatch(): E[] | undefined {
    return this.#isFollowed && this.#batchEnd() === this.#events.length ? this.#batch(this.#events.length) : undefined;
  }

  add(event: E): void {
    this.#events.push(JSON.stringify(event));
    if (this.#isFollowed || this.#context.adapter.protocol.isMilestone(event)) this.flush();
  }

  /** Records what is waiting as soon as the pace allows. */
  flush(): void {
    const isWaiting = this.#leaving || this.#recorded < this.#events.length;
    if (!isWaiting || Number.isFinite(this.#wantedAt)) return;
    this.#wantedAt = this.#context.clock.now() + GATHER_MS;
    this.#wake.abort();
  }

  /** The browser has left, perhaps to reload. */
  expectFollower(): void {
    this.#followedUntil = Math.max(this.#followedUntil, this.#context.clock.now() + RELOAD_MS);
    this.flush();
  }

  /** Has the next commit say that the browser has left, unless a viewer comes first. False if the run ends before then. */
  recordLeaving(): Promise<boolean> {
    if (this.#closing.signal.aborted) return Promise.resolve(false);
    return new Promise((settle) => {
      this.#leaving = settle;
      this.flush();
    });
  }

  #settleLeaving(isSettled: boolean): void {
    this.#leaving?.(isSettled);
    this.#leaving = undefined;
  }

  close(): void {
    this.#settleLeaving(false);
    this.#closing.abort();
    this.#wake.abort();
  }

  /** Ends when it is closed and no commit is under way. Throws if the lease cannot be renewed. */
  async keep(): Promise<void> {
    const { clock, leaseMs } = this.#context;
    const renewAfter = leaseMs * RENEW_AT;
    void this.#listen();
    while (!this.#closing.signal.aborted) {
      const wake = new AbortController();
      this.#wake = wake;
      const earliest = this.#renewedAt + this.#latency + paceAt(clock.now() - this.#began).record;
      const due = Math.min(this.#renewedAt + renewAfter, Math.max(this.#wantedAt, earliest));
      await clock.sleep(Math.min(Math.max(due - clock.now(), 0), renewAfter), wake.signal);
      if (!wake.signal.aborted) await untilUncontended(clock, "the run's values", () => this.#renew());
    }
  }

  #batchEnd(): number {
    let end = this.#recorded;
    for (let size = 0; end < this.#events.length; end++) {
      size += this.#events[end]?.length ?? 0;
      if (size > BATCH_CHARACTERS && end > this.#recorded) break;
    }
    return end;
  }

  async #renew(): Promise<void> {
    const { clock, log } = this.#context;
    const leaseMs = leaseAfter(this.#context.leaseMs, this.#latency);
    if (this.#closing.signal.aborted) return;
    const sentAt = clock.now();
    const end = this.#batchEnd();
    const value = { ...this.#lease.value, until: sentAt + leaseMs, usage: this.#listener.usage() };
    this.#wantedAt = Number.POSITIVE_INFINITY;
    // safeguard: renew-on-lease
    const ifValues = { lease: this.#lease.version, audience: this.#audience.version };
    const audience = this.#leaving && { ...this.#audience.value, left: true };
    const change = {
      ifValues,
      values: { lease: { value, leaseMs }, ...(audience && { audience: { value: audience, transient: true } }) },
      journal: { append: this.#batch(end) },
    };
    const { valueVersion } = await log.commit(change, leaseMs).catch(async (error: unknown) => {
      if (hasCode(error, "precondition_failed")) await this.#poll();
      throw error;
    });
    this.#lease = { value, version: valueVersion };
    if (audience) {
      this.#audience = { value: audience, version: valueVersion };
      this.#settleLeaving(true);
    }
    this.#recorded = end;
    this.#heldUntil = sentAt + leaseMs;
    this.#latency = clock.now() - sentAt;
    // Being conditional on the audience, a commit tells as much as a poll.
    this.#renewedAt = this.#informedAt = sentAt;
    if (this.#batchEnd() < this.#events.length) this.flush();
    this.#listener.renewed();
  }

  async #listen(): Promise<void> {
    const { clock } = this.#context;
    const { signal } = this.#closing;
    while (!signal.aborted) {
      const since = this.#informedAt;
      const { poll } = paceAt(clock.now() - this.#began);
      // A commit that is due at the same time goes first, and saves the poll.
      const wait = this.#isFollowed ? 2 * poll : poll;
      await clock.sleep(Math.min(Math.max(since + wait - clock.now(), GATHER_MS), wait), signal);
      // A store that stays away ends the run when the lease cannot be renewed.
      if (!signal.aborted && since === this.#informedAt) await this.#poll().catch(() => {});
    }
  }

  async #poll(): Promise<void> {
    const { clock, log } = this.#context;
    this.#informedAt = clock.now();
    const { lease, audience } = await log.poll();
    if (this.#closing.signal.aborted) return;
    if (lease?.value.run !== this.#lease.value.run || !audience) return this.#listener.lost();
    const isNew = audience.value.follows !== this.#audience.value.follows;
    this.#audience = audience;
    if (audience.value.stop) return this.#listener.stopped();
    if (!isNew) return;
    // The page is back.
    this.#settleLeaving(true);
    this.#followedUntil = clock.now() + FOLLOWED_MS;
    this.flush();
  }
}
