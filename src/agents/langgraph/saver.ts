import type { RunnableConfig } from "@langchain/core/runnables";
import { compare } from "@langchain/core/utils/json_patch";
import {
  BaseCheckpointSaver,
  type ChannelVersions,
  type Checkpoint,
  type CheckpointListOptions,
  type CheckpointMetadata,
  type CheckpointTuple,
  type DeltaChannelHistory,
  getCheckpointId,
  type PendingWrite,
  type SerializerProtocol,
} from "@langchain/langgraph-checkpoint";
import { HaversackError } from "../../contract/errors.ts";
import { parseId } from "../../contract/ids.ts";
import { pages } from "../../wire/steps.ts";
import type { Harness } from "../harness.ts";
import { listedIds } from "../listed-ids.ts";
import type { Run } from "../run.ts";
import { checkpointOf, deltaHistoryOf, pendingWritesOf } from "./decode.ts";
import { CheckpointLogs, logOf, logsIn } from "./logs.ts";
import { type Packed, pack, unpack } from "./packing.ts";
import { ownerIn, runOf } from "./run.ts";
import type { Found, Tail } from "./tail.ts";

/** A delta channel takes a snapshot every 100 updates by default, so one read of this many lines tends to reach it. */
const DELTA_LINES = 256;

const namespaceIn = (config: RunnableConfig): string => config.configurable?.checkpoint_ns ?? "";

/** It keeps the tenant and user, because LangGraph passes it back with nothing else. */
const configOf = (asked: RunnableConfig, run: Run, namespace: string, id: string): RunnableConfig => ({
  configurable: { ...ownerIn(asked), thread_id: run.ids.session, checkpoint_ns: namespace, checkpoint_id: id },
});

const locate = (tail: Tail, id: string): Promise<Found | undefined> => (id ? tail.find(id) : tail.at(0));

/** A log's checkpoints, newest first. `before` may belong to another log, and then only its id can place it. */
async function* checkpointsIn(tail: Tail, only: string, before: string | undefined): AsyncGenerator<Found> {
  const bound = await tail.find(before);
  for (let found = await locate(tail, only); found; found = only ? undefined : await tail.at(found.age + 1)) {
    const isBefore = bound ? found.age > bound.age : !before || found.id < before;
    if (isBefore && (await tail.find(found.id)) === found) yield found;
  }
}

/**
 * A LangGraph checkpoint saver. A thread is a session of the user whom the run's `configurable` names.
 *
 * @example
 * const graph = builder.compile({ checkpointer: new HaversackSaver(createHarness({ store })) });
 * await graph.invoke(input, { configurable: { tenant: "acme", user: "u1", thread_id: "t1" } });
 */
export class HaversackSaver extends BaseCheckpointSaver {
  readonly #harness: Harness;
  readonly #logs = new CheckpointLogs();

  constructor(harness: Harness, serde?: SerializerProtocol) {
    super(serde);
    this.#harness = harness;
  }

  /** Without a `checkpoint_id`, the checkpoint that was committed last, whatever the clock of its replica said. */
  async getTuple(config: RunnableConfig): Promise<CheckpointTuple | undefined> {
    if (config.configurable?.thread_id === undefined) return undefined;
    const [run, log] = [runOf(this.#harness, config), logOf(namespaceIn(config))];
    const tail = await this.#logs.read(run, log);
    const found = await locate(tail, getCheckpointId(config));
    await this.#logs.remember(run, log, tail);
    return found && this.#tupleOf(config, run, tail, found);
  }

  /** Without a `thread_id`, all of the user's threads, the most recently active first. */
  async *list(config: RunnableConfig, options: CheckpointListOptions = {}): AsyncGenerator<CheckpointTuple> {
    let { limit = Number.POSITIVE_INFINITY } = options;
    if (limit <= 0) return;
    const namespace: string | undefined = config.configurable?.checkpoint_ns;
    for await (const run of this.#threads(config)) {
      for (const log of namespace === undefined ? await logsIn(run) : [logOf(namespace)]) {
        const tail = await this.#logs.read(run, log);
        const before = options.before?.configurable?.checkpoint_id;
        for await (const found of checkpointsIn(tail, getCheckpointId(config), before)) {
          if (!(await this.#matches(found, options.filter))) continue;
          yield await this.#tupleOf(config, run, tail, found);
          if (--limit <= 0) return;
        }
      }
    }
  }

  async put(
    config: RunnableConfig,
    { channel_values: values = {}, ...rest }: Checkpoint,
    about: CheckpointMetadata,
    newVersions: ChannelVersions,
  ): Promise<RunnableConfig> {
    const [run, namespace, id] = [this.#thread(config), namespaceIn(config), parseId(rest.id, "checkpoint")];
    const parent = getCheckpointId(config) || undefined;
    // A channel that is not new is inherited, so a first checkpoint has none, unless it is the copy of another.
    const inherits = parent !== undefined || about.source === "fork";
    const channels = Object.entries(values).filter(([channel]) => inherits || Object.hasOwn(newVersions, channel));
    const [checkpoint, metadata, packed] = await Promise.all([
      pack(this.serde, rest),
      pack(this.serde, about),
      this.#packAll(channels),
    ]);
    const change = {
      kind: "checkpoint",
      id,
      parent,
      namespace,
      checkpoint,
      metadata,
      values: new Map(packed),
    } as const;
    await this.#logs.write(run, logOf(namespace), change);
    return configOf(config, run, namespace, id);
  }

  async putWrites(config: RunnableConfig, given: PendingWrite[], task: string, path = ""): Promise<void> {
    const [run, id] = [this.#thread(config), parseId(config.configurable?.checkpoint_id, "checkpoint")];
    const writes = await this.#packAll(given);
    await this.#logs.write(run, logOf(namespaceIn(config)), { kind: "writes", id, task, path, writes });
  }

  /** Deletes the whole session, files included. The user is the harness's, or that of the enclosing `withSession`. */
  async deleteThread(threadId: string): Promise<void> {
    const run = this.#thread({ configurable: { thread_id: threadId } });
    await run.session().delete();
  }

  override async getDeltaChannelHistory(request: {
    config: RunnableConfig;
    channels: string[];
  }): Promise<Record<string, DeltaChannelHistory>> {
    const { config, channels } = request;
    if (channels.length === 0) return {};
    const tail = await this.#logs.read(this.#thread(config), logOf(namespaceIn(config)), DELTA_LINES);
    const found = await locate(tail, getCheckpointId(config));
    const histories = new Map<string, DeltaChannelHistory>();
    for (const channel of channels) histories.set(channel, await deltaHistoryOf(this.serde, tail, found, channel));
    return Object.fromEntries(histories);
  }

  #thread(config: RunnableConfig): Run {
    if (config.configurable?.thread_id !== undefined) return runOf(this.#harness, config);
    throw new HaversackError("missing_session", "This run has no thread. Put `thread_id` in its `configurable`.");
  }

  async *#threads(config: RunnableConfig): AsyncGenerator<Run> {
    if (config.configurable?.thread_id !== undefined) return yield this.#thread(config);
    // A run that has a scope needs no session, and opening one touches nothing.
    const { user, ids } = runOf(this.#harness, { configurable: { ...ownerIn(config), scope: "threads" } });
    for await (const page of pages((cursor) => user.sessions({ cursor }))) {
      for (const id of listedIds(page)) yield this.#harness.open({ tenant: ids.tenant, user: ids.user, session: id });
    }
  }

  #packAll(pairs: readonly PendingWrite[]): Promise<[string, Packed][]> {
    return Promise.all(pairs.map(async ([channel, value]) => [channel, await pack(this.serde, value)]));
  }

  async #matches(found: Found, filter: CheckpointListOptions["filter"]): Promise<boolean> {
    if (!filter) return true;
    const metadata = await unpack<object>(this.serde, found.metadata);
    return compare(metadata, { ...metadata, ...filter }).length === 0;
  }

  async #tupleOf(asked: RunnableConfig, run: Run, tail: Tail, found: Found): Promise<CheckpointTuple> {
    return {
      config: configOf(asked, run, found.namespace, found.id),
      ...(found.parent !== undefined && { parentConfig: configOf(asked, run, found.namespace, found.parent) }),
      checkpoint: await checkpointOf(this.serde, tail, found),
      metadata: await unpack(this.serde, found.metadata),
      pendingWrites: await pendingWritesOf(this.serde, tail, found),
    };
  }
}
