import type { Step } from "../../bucket/budget.ts";
import type { Folder } from "../../bucket/scope.ts";
import { toBytes, toText } from "../../contract/bytes.ts";
import { hasCode } from "../../contract/errors.ts";
import { CHANGED, DEADLINES, dueKey } from "../../layout/due-keys.ts";
import { MARK_COVERS_MS } from "../../layout/times.ts";
import { putDue } from "../../sessions/due/mark.ts";
import { Backlog, type DueKey, type DueUnit, duePages } from "./due-list.ts";
import type { Pace } from "./pace.ts";
import { type Progress, parseProgress } from "./progress.ts";
import { recordVisits, type Served } from "./record.ts";
import type { Sweeping, Visit } from "./report.ts";
import { type Paused, visitUnit } from "./visit.ts";

/** The backlog is counted over at most this many more pages of each list. */
const BACKLOG_PAGES = 20;

/** A unit that the store refuses must not hold up those behind it. So many in one step are an outage. */
const MOST_FAILURES = 12;

type Waiting = DueUnit & { progress?: Progress };

async function savedProgress({ bucket }: Folder, { calls, progress }: Waiting): Promise<Progress | undefined> {
  if (progress) return progress;
  const saved = calls.filter(({ hasProgress }) => hasProgress).sort((a, b) => b.since - a.since)[0];
  const object = saved && (await bucket.get(saved.key));
  return object ? parseProgress(toText(await object.bytes())) : undefined;
}

/** Keeps a visit's progress in one more key beside those that called for it. */
async function pause(root: Folder, { unit, calls }: Waiting, progress: Progress | undefined): Promise<Waiting> {
  const [first] = calls;
  if (!progress || !first) return { unit, calls };
  const due = { list: first.list, time: first.time, unit, nonce: root.runtime.clock.nonce() };
  await putDue(root, due, toBytes(JSON.stringify(progress)));
  await root.bucket.delete(calls.filter(({ hasProgress }) => hasProgress).map(({ key }) => key));
  const saved: DueKey = { ...due, key: dueKey(due), since: first.since, hasProgress: true };
  return { unit, progress, calls: [...calls.filter(({ hasProgress }) => !hasProgress), saved] };
}

/** Serves the due list for one step: deadlines first, and each list from its oldest key. */
export class DueWork {
  readonly backlog = new Backlog();
  /** The first outage that a visit met. Its unit stays due. */
  readonly failures: unknown[] = [];
  readonly #root: Step<Folder>;
  readonly #pace: Pace;
  readonly #sweeping: Sweeping;
  readonly #unsaved = new Map<string, Served>();
  #outdated = new Set<Visit>();
  #hasBegun = false;

  constructor(root: Step<Folder>, pace: Pace, sweeping: Sweeping) {
    this.#root = root;
    this.#pace = pace;
    this.#sweeping = sweeping;
  }

  async run(): Promise<void> {
    const now = this.#root.runtime.clock.now();
    await this.#serve(now);
    // A visit that went on from long ago has passed over the folders that it did then. Its unit may be due again.
    const outdated = [...this.#sweeping.visited.values()].filter(({ began }) => began + MARK_COVERS_MS <= now);
    if (outdated.length === 0 || this.backlog.report(now).backlog > 0 || !this.#hasRoom()) return;
    this.#outdated = new Set(outdated);
    await this.#serve(now);
  }

  async #serve(now: number): Promise<void> {
    for (const list of [DEADLINES, CHANGED] as const) {
      let counted = 0;
      for await (const page of duePages(this.#root, list, now, this.#sweeping.shard)) {
        let waiting: Waiting[] = page;
        while (waiting.length && this.#hasRoom()) waiting = await this.#wave(waiting);
        for (const left of waiting) this.backlog.add(left);
        if (!this.#hasRoom() && ++counted > BACKLOG_PAGES) break;
        // Counting takes calls too, and the step may not live through them.
        if (counted) await this.#save();
      }
    }
    await this.#save();
  }

  #hasRoom(): boolean {
    // A dry run would come to the same keys in every step. Its audit counts their work.
    if (this.#sweeping.dryRun || this.failures.length >= MOST_FAILURES) return false;
    return !this.#hasBegun || this.#pace.left(this.#unsaved.size) > 0;
  }

  /** One visit serves all the keys of its unit that the step comes to soon after. */
  async #visit(step: Step<Folder>, waiting: Waiting): Promise<Visit | Paused> {
    const { unit } = waiting;
    const recent = this.#sweeping.visited.get(unit);
    if (recent && !this.#outdated.has(recent) && step.runtime.clock.now() - recent.seenAt < MARK_COVERS_MS)
      return recent;
    return visitUnit(step, unit, this.#sweeping, await savedProgress(step, waiting));
  }

  /** Returns the units that still wait. */
  async #wave(all: readonly Waiting[]): Promise<Waiting[]> {
    const wave = this.#pace.wave(all, this.#unsaved.size);
    this.#hasBegun = true;
    const paused = await Promise.all(
      wave.map(async ([waiting, step]) => {
        try {
          const visit = await this.#visit(step, waiting);
          if ("isPaused" in visit) return [await pause(this.#root, waiting, visit.progress)];
          const calls = [...(this.#unsaved.get(visit.unit)?.calls ?? []), ...waiting.calls];
          this.#unsaved.set(visit.unit, { visit, calls });
          this.#sweeping.visited.set(visit.unit, visit);
        } catch (error) {
          if (!hasCode(error, "unavailable")) throw error;
          this.failures.push(error);
          this.backlog.add(waiting);
        }
        return [];
      }),
    );
    if (this.#pace.takeSave()) await this.#save();
    return [...paused.flat(), ...all.slice(wave.length)];
  }

  async #save(): Promise<void> {
    const served = [...this.#unsaved.values()];
    this.#unsaved.clear();
    for (const { visit, calls } of await recordVisits(this.#root, served, this.#sweeping))
      this.backlog.add({ unit: visit.unit, calls: [...calls] });
  }
}
