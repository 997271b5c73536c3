import type { Time } from "./time.ts";

export const USER = "tenants/t/users/u/";
export const sessionPrefix = (session: string) => `${USER}sessions/${session}/`;

/** Something that was so from one tick until another. */
export interface Span {
  from: number;
  until: number;
}

export const overlaps = (one: Span, other: Span) => one.from < other.until && other.from < one.until;
export const covers = (span: Span, tick: number) => span.from <= tick && tick < span.until;

export interface Stored extends Span {
  key: string;
  lines: string[];
}

/** Sees every change to the bucket, and keeps what each object held at every moment. */
export class Timeline {
  readonly objects: Stored[] = [];
  readonly current = new Map<string, Stored>();
  readonly time: Time;

  constructor(time: Time) {
    this.time = time;
  }

  /** With no `text`, the keys were deleted. */
  saw(keys: readonly string[], text?: string) {
    const span = { from: this.time.tick(), until: Infinity };
    for (const key of keys) {
      const old = this.current.get(key);
      if (old) old.until = span.from;
      this.current.delete(key);
      if (text === undefined) continue;
      const stored = { key, lines: text.split("\n").filter(Boolean), ...span };
      this.objects.push(stored);
      this.current.set(key, stored);
    }
    return span;
  }
}
