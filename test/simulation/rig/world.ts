import { bytesOfBody } from "../../../src/bucket/body.ts";
import { type Bucket, OVERWRITE } from "../../../src/bucket/bucket.ts";
import { toText } from "../../../src/contract/bytes.ts";
import { bucketWith } from "../../support/abilities.ts";
import { throttled } from "../../support/throttled.ts";
import type { Operation } from "./operation.ts";
import { seeded } from "./random.ts";
import { Replica } from "./replica.ts";
import { Time } from "./time.ts";
import { Timeline } from "./timeline.ts";

const brief = (text: string) =>
  text
    .split("\n")[0]
    .replace(/"(format|checksum|name|tenant|user|nonce|idFields)":[^,]*,|,"keyed".*?(?=,"(erasing|chunks))/g, "");

/** All the state of one seed's run. */
export class World {
  readonly time = new Time();
  readonly witness;
  readonly operations: Operation[] = [];
  readonly counts: Record<string, number> = {};
  readonly random;
  readonly scenario;
  readonly bucket: Bucket;
  readonly trace?: (line: string) => void;
  /** Faults and kills happen only while this is set. */
  stormy = true;
  /** What the witness objected to first. It must not pass for a fault of the bucket. */
  objection?: unknown;
  readonly #replicas: Replica[] = [];
  #started = 0;

  /** `scenarioOf` draws the conditions, and whatever else its simulation needs. */
  constructor(seed: number, print: ((line: string) => void) | undefined, scenarioOf, Witness = Timeline) {
    this.witness = new Witness(this.time);
    this.random = seeded(seed);
    this.scenario = scenarioOf(this.random);
    this.trace =
      print && ((line) => print(`${new Date(this.time.now).toISOString().slice(8, -1)} #${this.time.ticks} ${line}`));
    const clock = { now: () => this.time.now };
    const { abilities, ifMatchCreates } = this.scenario;
    const bucket = this.#witnessed(bucketWith({ updateNeedsKey: !ifMatchCreates, ...abilities }, { clock }));
    this.bucket = this.scenario.throttlesKeys ? throttled(bucket, clock).bucket : bucket;
  }

  count(what: string) {
    this.counts[what] = (this.counts[what] ?? 0) + 1;
  }

  /** The replica at this place. One that was killed is replaced by a cold one. */
  replica(place = this.random.between(0, this.scenario.replicas - 1)) {
    if (!this.#replicas[place]?.alive) this.#replicas[place] = new Replica(this, `r${this.#started++}`);
    return this.#replicas[place];
  }

  #witnessed(memory: Bucket): Bucket {
    const { witness, scenario } = this;
    const see = (keys: readonly string[], text?: string) => {
      try {
        witness.saw(keys, text);
      } catch (error) {
        this.objection ??= error;
      }
    };
    /** Shows the witness what a call that carried no body has stored. */
    const made = async <T>(key: string, write: Promise<T>) => {
      const stored = await write;
      if (stored) see([key], toText(await (await memory.get(key)).bytes()));
      return stored;
    };
    return {
      ...memory,
      identity: "simulated/",
      put: async (key, sent, mode, attributes) => {
        const body = sent instanceof Uint8Array ? sent : await bytesOfBody(sent);
        const stored = await memory.put(key, body, scenario.ignoresConditions ? OVERWRITE : mode, attributes);
        if (stored) see([key], toText(body));
        this.trace?.(`   ${mode.kind} ${stored ? `stored ${brief(toText(body))}` : "lost"}`);
        return stored;
      },
      async delete(keys) {
        await memory.delete(keys);
        see(keys);
      },
      async deleteIf(key, etag) {
        const deleted = await memory.deleteIf(key, etag);
        if (deleted) see([key]);
        return deleted;
      },
      copy: memory.copy && ((from, to, mode, options) => made(to, memory.copy(from, to, mode, options))),
      completeUpload: (key, upload, parts) => made(key, memory.completeUpload(key, upload, parts)),
      completeUploadIf: (key, upload, parts, mode) => made(key, memory.completeUploadIf(key, upload, parts, mode)),
    };
  }
}
