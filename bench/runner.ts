import type { Calls, Contender } from "./contenders/contender.ts";
import { deferredWork } from "./rig/deferred.ts";
import { type Profile, UNSHAPED } from "./rig/profiles.ts";
import type { ShapingProxy, Traffic } from "./rig/proxy.ts";

/** Where a run takes less than `QUICK_MS` there are more than were asked for, and over `SLOW_MS` fewer. */
const QUICK_MS = 300;
const SLOW_MS = 2_000;
const MOST_RUNS = 25;

/** Times one piece of work under the profile. All that a scenario does outside it is unshaped and uncounted. */
export type Time = <T>(work: () => Promise<T>) => Promise<T>;

/** A contender that offers what a scenario needs. */
export interface Able extends Contender {
  open(id: string, instance?: number): Calls;
}

interface Aids {
  /** Adds a few words to the result. */
  remark(text: string): void;
  /** Waits for the work that goes on after an answer. */
  settle(): Promise<unknown>;
}

export interface Scenario {
  needs: readonly (keyof Calls)[];
  /** It needs several instances. */
  spread?: boolean;
  /** It goes through the proxy unshaped, so only its traffic means anything. */
  untimed?: boolean;
  /** Makes each of the `runs`, and throws if a result is wrong. */
  run(contender: Able, runs: Iterable<Time>, aids: Aids): Promise<void>;
}

export interface Result extends Traffic {
  ms: number | undefined;
  runs: number;
  remarks: string[];
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return ((sorted[(sorted.length - 1) >> 1] ?? 0) + (sorted[sorted.length >> 1] ?? 0)) / 2;
}

export function canRun({ needs, spread }: Scenario, contender: Contender): contender is Able {
  const calls = contender.open("none");
  return needs.every((name) => name in calls) && !(spread && contender.single);
}

/** The medians of one scenario's runs on one contender. */
export async function measure(
  scenario: Scenario,
  contender: Able,
  setting: { proxy: ShapingProxy; profile: Profile; runs: number },
): Promise<Result> {
  const { proxy, profile, runs } = setting;
  const samples: (Traffic & { ms: number })[] = [];

  const settle = (): Promise<unknown> => deferredWork().then(() => proxy.shape(UNSHAPED));

  const time: Time = async (work) => {
    await deferredWork();
    await proxy.shape(scenario.untimed ? UNSHAPED : profile);
    const started = performance.now();
    const result = await work();
    const ms = performance.now() - started;
    samples.push({ ms, ...(await proxy.shape(UNSHAPED)) });
    return result;
  };

  function* repeat(): Generator<Time> {
    const started = performance.now();
    const isShort = (): boolean =>
      samples.length < runs && samples.reduce((sum, { ms }) => sum + ms, 0) < runs * SLOW_MS;
    const isQuick = (): boolean => samples.length < MOST_RUNS && performance.now() - started < runs * QUICK_MS;
    do yield time;
    while (!scenario.untimed && (isShort() || isQuick()));
  }

  const remarks: string[] = [];
  await scenario.run(contender, repeat(), { remark: (text) => remarks.push(text), settle });
  const of = (field: keyof (typeof samples)[number]): number => median(samples.map((sample) => sample[field]));
  return {
    ms: scenario.untimed ? undefined : of("ms"),
    runs: samples.length,
    remarks,
    requests: of("requests"),
    costly: of("costly"),
    depth: of("depth"),
    up: of("up"),
    down: of("down"),
    refused: of("refused"),
  };
}
