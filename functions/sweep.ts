import * as z from "zod";
import type { Bucket } from "../src/bucket/bucket.ts";
import { STEP_CALLS } from "../src/bucket/budget.ts";
import { messageOf } from "../src/contract/errors.ts";
import type { SweepReport } from "../src/operations/sweep/report.ts";
import { MOST_SHARDS } from "../src/operations/sweep/shard.ts";
import { type SweepOptions, sweep } from "../src/operations/sweep/sweep.ts";
import { type Environment, sweepsIn } from "./settings.ts";

/** A shard's steps follow each other for this long. By then the next cron trigger has sent shards of its own. */
const ROUND_MS = 10 * 60_000;

/** A shard is given as many visits as it can make in a few minutes, on a link like R2's. */
const VISITS_PER_SHARD = 500;

/** A message holds no work, only a share of whatever is due. So one that is lost or repeated changes nothing. */
const Message = z.object({
  /** Its place among the deployment's buckets. */
  bucket: z.int().min(0),
  shard: z.object({ index: z.int(), count: z.int() }),
  until: z.number(),
});

type Message = z.output<typeof Message>;

interface QueueBinding {
  sendBatch(messages: { body: Message }[]): Promise<unknown>;
}

/** Runs one step and logs a line for it. Undefined if it failed. */
export async function loggedStep(options: SweepOptions): Promise<SweepReport | undefined> {
  const outcome = await sweep(options).catch((error: unknown) => ({ cause: messageOf(error) }));
  const shard = options.shard && `${options.shard.index}/${options.shard.count}`;
  console.log(JSON.stringify({ sweep: options.bucket.identity, shard, ...outcome, cursor: undefined }));
  return "cause" in outcome ? undefined : outcome;
}

/** Whether another step at once would get further. What a step could not do for a problem, the next cannot either. */
export const isBehind = (report: SweepReport | undefined): report is SweepReport =>
  report !== undefined &&
  report.backlog > 0 &&
  (report.problems.length === 0 || report.visits > report.problems.length);

/** False if the queue refused them. */
async function send(env: Environment, messages: Message[]): Promise<boolean> {
  try {
    await (env.SWEEP_QUEUE as QueueBinding | undefined)?.sendBatch(messages.map((body) => ({ body })));
    return true;
  } catch (error) {
    console.log(JSON.stringify({ sweep: "SWEEP_QUEUE", cause: messageOf(error) }));
    return false;
  }
}

/**
 * Runs one step of the sweep on each of the deployment's buckets, and logs a line for each. What is still due then goes
 * to the queue `SWEEP_QUEUE`, if one is bound. False if anything failed.
 */
export async function sweepBuckets(env: Environment, fallback?: () => Bucket): Promise<boolean> {
  const until = Date.now() + ROUND_MS;
  let succeeded = true;
  for (const [bucket, options] of (await sweepsIn(env, fallback)).entries()) {
    const report = await loggedStep(options);
    succeeded &&= report !== undefined;
    if (!isBehind(report)) continue;
    const count = Math.min(Math.max(Math.ceil(report.backlog / VISITS_PER_SHARD), 2), MOST_SHARDS);
    const messages = Array.from({ length: count }, (_, at) => ({ bucket, shard: { index: at + 1, count }, until }));
    succeeded = (await send(env, messages)) && succeeded;
  }
  return succeeded;
}

/**
 * Consumes a batch from `SWEEP_QUEUE`: one step for each message, which is sent again while its shard has more to do.
 * False if a step failed.
 */
export async function sweepQueued(
  batch: { readonly messages: readonly { readonly body: unknown }[] },
  env: Environment,
): Promise<boolean> {
  const sweeps = await sweepsIn(env);
  const messages = batch.messages.flatMap(({ body }) => Message.safeParse(body, { jitless: true }).data ?? []);
  let succeeded = true;
  for (const message of messages) {
    const options = sweeps[message.bucket];
    if (!options || Date.now() > message.until) continue;
    // This invocation's calls are shared among its messages, and not among the buckets.
    const maxCalls = Math.ceil(((options.maxCalls ?? STEP_CALLS) * sweeps.length) / messages.length);
    const report = await loggedStep({ ...options, maxCalls, auditCalls: 0, shard: message.shard });
    succeeded = report !== undefined && (!isBehind(report) || (await send(env, [message]))) && succeeded;
  }
  return succeeded;
}
