import { HaversackError } from "../contract/errors.ts";
import { checkInteger } from "../contract/limits.ts";
import { type Clock, systemClock } from "../wire/clock.ts";

const MiB = 1024 * 1024;

/** What one command line may use. One that passes a limit ends there, says so, and stores nothing. */
export interface ShellLimits {
  /** Time until the changes are written; 30 by default. */
  seconds: number;
  /** Simple commands run, and the rounds of any one loop; 100,000 by default. */
  commands: number;
  /** The contents of the files that it reads and writes; 32 MiB by default. */
  memoryBytes: number;
  /** What it prints, also into a pipe or a variable; 8 MiB by default. */
  outputBytes: number;
}

const DEFAULTS: ShellLimits = { seconds: 30, commands: 100_000, memoryBytes: 32 * MiB, outputBytes: 8 * MiB };

export function shellLimitsOf(given: Partial<ShellLimits> = {}): ShellLimits {
  const limits = { ...DEFAULTS };
  for (const name of Object.keys(DEFAULTS) as (keyof ShellLimits)[]) {
    checkInteger(name, given[name], 1);
    limits[name] = given[name] ?? DEFAULTS[name];
  }
  return limits;
}

/**
 * Watches one command line. A shell turns any failure into an exit code and goes on, so whatever would make its result
 * wrong is noted here instead: a limit that was passed, or a fault of the store.
 */
export class Bounds {
  readonly limits: ShellLimits;
  readonly clock: Clock;
  readonly #stop = new AbortController();
  #held = 0;

  constructor(limits = DEFAULTS, clock = systemClock) {
    this.limits = limits;
    this.clock = clock;
  }

  /** Aborts with the first failure as its reason. */
  get signal(): AbortSignal {
    return this.#stop.signal;
  }

  fail(error: unknown): never {
    this.#stop.abort(error);
    throw error;
  }

  /** Ends the command line for passing a limit. */
  stop(message: string, limit?: keyof ShellLimits): void {
    this.#stop.abort(new HaversackError("limit_exceeded", message, limit && { limit, max: this.limits[limit] }));
  }

  timeOut(): void {
    this.stop(`It ran longer than the limit seconds: ${this.limits.seconds}.`, "seconds");
  }

  /** Counts bytes that are now held in memory, or no longer if negative. */
  hold(bytes: number): void {
    this.#held += bytes;
    const { memoryBytes } = this.limits;
    if (this.#held > memoryBytes) this.stop(`Its files are over the limit memoryBytes: ${memoryBytes}.`, "memoryBytes");
    this.signal.throwIfAborted();
  }

  /** The same for bytes that may not be needed, which get a quarter of the memory at most. */
  holdIfSpare(bytes: number): boolean {
    const isSpare = this.#held + bytes <= this.limits.memoryBytes / 4;
    if (isSpare) this.#held += bytes;
    return isSpare;
  }
}
