import { HaversackError } from "../../contract/errors.ts";
import type { SweepShard } from "../../layout/due-keys.ts";
import { digestOf } from "../../wire/digest.ts";

export const WHOLE: SweepShard = { index: 1, count: 1 };

export const MOST_SHARDS = 64;

export function checkShard({ index, count }: SweepShard): SweepShard {
  if (Number.isInteger(index) && Number.isInteger(count) && index >= 0 && index <= count)
    if (count >= 1 && count <= MOST_SHARDS) return { index, count };
  const message = `A shard is i/n, with n from 1 to ${MOST_SHARDS} and i from 1 to n, not ${index}/${count}.`;
  throw new HaversackError("invalid_request", message);
}

/** Whether the work on a unit, or on one object outside any, falls to this shard. */
export const isInShard = ({ index, count }: SweepShard, name: string): boolean =>
  count === 1 || Number.parseInt(digestOf(name).slice(0, 8), 16) % count === index % count;
