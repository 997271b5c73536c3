import type { Context } from "@opentelemetry/api";
import { HaversackError, hasCode } from "../contract/errors.ts";
import { TRUST_MS } from "../layout/times.ts";
import { NO_ABILITIES } from "./abilities.ts";
import { type Abilities, type Bucket, BucketFault } from "./bucket.ts";
import { ensureProbed, type Marks, readFormat } from "./format.ts";
import type { ProbeResult } from "./probe/probe.ts";
import type { Runtime } from "./scope.ts";
import { hasBody, intercept } from "./wrappers/intercept.ts";
import { withRetry } from "./wrappers/retry.ts";
import { traced } from "./wrappers/traced.ts";

type Host = Pick<Runtime, "clock" | "cache" | "defer">;

/** That the format was a known one at `at`, and the store's probe result if it had one. */
interface Checked {
  at: number;
  probed?: ProbeResult;
  restricted?: MarksSeen;
}

/** The format file's list of restricted tenants, and when it was asked for. */
export interface MarksSeen {
  marks: Marks;
  seenAt: number;
}

/** Lets a tenant's policy use the reads that are made of the format file anyway. */
export interface FormatWatch {
  /** Whether the next call will be the first, and have the file read beside it. */
  isCold(): boolean;
  lastMarks(): MarksSeen | undefined;
  readMarks(): Promise<MarksSeen>;
}

/** After this long a check is made again, beside the calls that it covers and not before them. */
const RECHECK_MS = TRUST_MS / 2;

/** How long a call waits for a check that another began. */
const PATIENCE_MS = 5_000;

/** Lets calls share one run of `work`. They do not wait for ever: in a Worker it ends with the request that began it. */
export function shared<T>({ clock, defer }: Host, work: () => Promise<T>): () => Promise<T> {
  let running: Promise<T> | undefined;
  function start(): Promise<T> {
    const run = work().finally(() => {
      if (running === run) running = undefined;
    });
    running = run;
    defer(run.catch(() => {}));
    return run;
  }
  async function join(run: Promise<T>): Promise<T> {
    const timer = new AbortController();
    await Promise.race([run, clock.sleep(PATIENCE_MS, timer.signal)]).finally(() => timer.abort());
    if (running === run) return Promise.race([run, start()]);
    return running ? Promise.race([run, join(running)]) : run;
  }
  return () => (running ? join(running) : start());
}

function refuseUnsafe(probed: ProbeResult): void {
  // safeguard: probe
  if (probed.safe) return;
  throw new HaversackError(
    "unsafe_bucket",
    `Haversack will not write to this store, because ${probed.reason}. Use one that honours conditional writes and lists keys in order.`,
  );
}

/** The write that waited for a failed check was never sent, so its outcome is not in doubt. */
function neverSent(error: unknown): never {
  throw error instanceof BucketFault && error.kind !== "refused"
    ? new BucketFault("refused", error.message, error, false)
    : error;
}

/**
 * A bucket as the core uses it: traced, retried, refused if its format is unknown, and probed before its first write.
 * It does no I/O until it is used, and reading never writes.
 */
export function openBucket(store: Bucket, host: Host, parentSpan?: Context): Bucket & { format: FormatWatch } {
  const { clock, cache } = host;
  const bucket = withRetry(traced(store, parentSpan), clock);
  const checks = cache.section<Checked>("format");

  // A check outlives whatever was cached before its renewal fell due, so a warm write never waits for one.
  const remember = (checked: Checked): void => checks.set(store.identity, checked, 0, checked.at + RECHECK_MS);

  async function remembering<T extends Omit<Checked, "at">>(check: Promise<T>): Promise<T> {
    try {
      const checked = await check;
      remember({ at: clock.now(), ...checked });
      return checked;
    } catch (error) {
      if (hasCode(error, "unsupported_format")) checks.delete(store.identity);
      throw error;
    }
  }

  const read = shared(host, () => {
    const seenAt = clock.now();
    return remembering(
      readFormat(bucket, clock).then(({ probed, marks }) => ({ probed, restricted: { marks, seenAt } })),
    );
  });
  const establish = shared(
    host,
    async () => (await remembering(ensureProbed(bucket, clock).then((probed) => ({ probed })))).probed,
  );
  let renewedAt = Number.NEGATIVE_INFINITY;

  function recall(): Checked | undefined {
    const checked = checks.get(store.identity);
    if (checked && clock.now() - checked.at >= RECHECK_MS && clock.now() - renewedAt >= PATIENCE_MS) {
      renewedAt = clock.now();
      read().catch(() => {});
    }
    return checked;
  }

  async function readChecked<T>(send: () => Promise<T>): Promise<T> {
    const [check, result] = await Promise.allSettled([read(), send()]);
    if (check.status === "rejected") {
      if (result.status === "fulfilled" && hasBody(result.value)) await result.value.stream().cancel();
      throw check.reason;
    }
    if (result.status === "rejected") throw result.reason;
    return result.value;
  }

  async function writeChecked<T>(probed: ProbeResult | undefined, send: () => Promise<T>): Promise<T> {
    refuseUnsafe(probed ?? (await establish().catch(neverSent)));
    return send();
  }

  async function abilities(): Promise<Abilities> {
    // On a cold instance this shares the read that the first call makes anyway.
    const probed = (recall() ?? (await read().catch(neverSent))).probed ?? (await establish().catch(neverSent));
    refuseUnsafe(probed);
    return probed.safe ? probed.abilities : NO_ABILITIES;
  }

  const opened = intercept({ ...bucket, abilities }, (call, send) => {
    const checked = recall();
    if (call.writes) return writeChecked(checked?.probed, send);
    return checked ? send() : readChecked(send);
  });
  const format: FormatWatch = {
    isCold: () => !checks.get(store.identity),
    lastMarks: () => checks.get(store.identity)?.restricted,
    readMarks: async () => (await read()).restricted,
  };
  return { ...opened, format };
}
