import {
  type Checkpoint,
  type CheckpointPendingWrite,
  compareWritesSortKeys,
  type DeltaChannelHistory,
  maxChannelVersion,
  type SerializerProtocol,
  TASKS,
  WRITES_IDX_MAP,
  type WritesSortKey,
} from "@langchain/langgraph-checkpoint";
import { type Packed, unpack } from "./packing.ts";
import type { Found, Tail } from "./tail.ts";

/** Until this format, a checkpoint's `Send`s were kept among its parent's writes. */
const SENDS_IN_CHANNEL = 4;

const SPECIAL_INDEXES = new Map(Object.entries(WRITES_IDX_MAP));

/** A checkpoint's writes in the order in which a run applies them. */
export async function pendingWritesOf(
  serde: SerializerProtocol,
  tail: Tail,
  found: Found,
  wanted = (_channel: string): boolean => true,
): Promise<CheckpointPendingWrite[]> {
  const slots = new Map<string, { key: WritesSortKey; channel: string; value: Packed }>();
  for (const { task, path, writes } of await tail.writesOf(found)) {
    for (const [place, [channel, value]] of writes.entries()) {
      const index = SPECIAL_INDEXES.get(channel) ?? place;
      const slot = `${index} ${task}`;
      // A task's first result stands, but its latest error, interrupt or answer.
      if (index < 0 || !slots.has(slot)) slots.set(slot, { key: [path, task, index], channel, value });
    }
  }
  const kept = [...slots.values()].filter(({ channel }) => wanted(channel));
  kept.sort((a, b) => compareWritesSortKeys(a.key, b.key));
  return Promise.all(kept.map(async ({ key, channel, value }) => [key[1], channel, await unpack(serde, value)]));
}

export async function checkpointOf(serde: SerializerProtocol, tail: Tail, found: Found): Promise<Checkpoint> {
  const packed = [...(await tail.valuesOf(found))];
  const values = await Promise.all(packed.map(async ([channel, value]) => [channel, await unpack(serde, value)]));
  const checkpoint = {
    ...(await unpack<Checkpoint>(serde, found.checkpoint)),
    channel_values: Object.fromEntries(values),
  };
  const parent = checkpoint.v < SENDS_IN_CHANNEL ? await tail.find(found.parent) : undefined;
  if (parent) {
    const sends = await pendingWritesOf(serde, tail, parent, (channel) => channel === TASKS);
    const versions = Object.values(checkpoint.channel_versions);
    checkpoint.channel_values[TASKS] = sends.map(([, , send]) => send);
    checkpoint.channel_versions[TASKS] = versions.length ? maxChannelVersion(...versions) : 1;
  }
  return checkpoint;
}

/** The value that the nearest ancestor holds for a channel, if one does, and the writes to it from there on. */
export async function deltaHistoryOf(
  serde: SerializerProtocol,
  tail: Tail,
  found: Found | undefined,
  channel: string,
): Promise<DeltaChannelHistory> {
  const steps: CheckpointPendingWrite[][] = [];
  const visited = new Set([found]);
  for (let step = await tail.find(found?.parent); step && !visited.has(step); step = await tail.find(step.parent)) {
    visited.add(step);
    steps.push(await pendingWritesOf(serde, tail, step, (written) => written === channel));
    const holdsValue = step.values.some(([name]) => name === channel);
    const seed = holdsValue ? (await tail.valuesOf(step, [channel])).get(channel) : undefined;
    if (seed) return { seed: await unpack(serde, seed), writes: steps.reverse().flat() };
  }
  return { writes: steps.reverse().flat() };
}
