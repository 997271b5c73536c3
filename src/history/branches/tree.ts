import { HaversackError } from "../../contract/errors.ts";
import { linesIn, type Span, sliceSpans } from "../../log/format/sequence.ts";

/** A branch's line in the head. */
export interface BranchRecord {
  id: string;
  position: number;
  count: number;
  parent?: string;
  firstId?: string;
  keptAt: number;
  /** Its place by age among the alternatives at its position, and that of the entries which stand there now. */
  rank: number;
  standing: number;
}

/** A branch, and where its entries lie. `offset` is its start in the head's `kept`, once it is stored there. */
export interface Limb extends BranchRecord {
  spans: readonly Span[];
  offset?: number;
}

/** A log's entries and branches while one commit rearranges them. It reads nothing. */
export class Tree {
  trunk: readonly Span[];
  limbs: readonly Limb[];
  /** Branches, and displaced entries, that this commit gives up. */
  readonly dropped: Pick<Limb, "position" | "spans">[] = [];
  /** The id of the first branch made here. Later ones are named after it. */
  readonly #stamp: string;
  readonly #now: number;
  #made = 0;

  constructor(trunk: readonly Span[], limbs: readonly Limb[], stamp: string, now: number) {
    this.trunk = trunk;
    this.limbs = limbs;
    this.#stamp = stamp;
    this.#now = now;
  }

  /** Moves the entries from `position` on into a branch, where `first` stands for the first of them. */
  keep(position: number, first?: Span): void {
    const spans = [...(first ? [first] : []), ...sliceSpans(this.trunk, first ? position + 1 : position)];
    if (position >= linesIn(this.trunk)) return;
    const { standing, next } = this.#ranksAt(position);
    const id = this.#grow(position, spans, standing);
    // safeguard: nested-branches
    const isBehind = (limb: Limb): boolean => !limb.parent && limb.position > position;
    this.limbs = this.limbs.map((limb) => (isBehind(limb) ? { ...limb, parent: id } : limb));
    this.trunk = sliceSpans(this.trunk, 0, position);
    this.#stand(position, next);
  }

  /** Adds the newest alternative at `position`, and leaves the entries as they are. */
  add(position: number, spans: readonly Span[]): void {
    const { standing, next } = this.#ranksAt(position);
    this.#grow(position, spans, next);
    this.#stand(position, standing);
  }

  /** Makes a branch the end of the trunk, after each one that it hangs on. Returns the first position that changed. */
  switchTo(id: string, keep: boolean): number {
    const limb = this.limbs.find((each) => each.id === id);
    if (!limb) throw new HaversackError("not_found", `There is no branch "${id}". It may have expired or been erased.`);
    const { parent, position } = limb;
    const changed = parent ? this.switchTo(parent, keep) : position;
    // The rest of a branch that is only passed through was not asked to go.
    if (keep || parent) this.keep(position);
    else this.#discard(position);
    this.trunk = [...this.trunk, ...limb.spans];
    const others = this.limbs.filter((each) => each.id !== id);
    this.limbs = others.map((each) => (each.parent === id ? { ...each, parent: undefined } : each));
    this.#stand(position, limb.rank);
    return changed;
  }

  /** Gives up the chosen branches, and all that hang on them. */
  drop(isChosen: (limb: Limb) => boolean): void {
    const going = new Set(this.#withOffshoots(isChosen));
    for (const limb of going) this.dropped.push(limb);
    this.limbs = this.limbs.filter((limb) => !going.has(limb));
  }

  /** Moves each branch of the trunk, with those that hang on it, to its new place. One that has none is given up. */
  follow(placeOf: (position: number) => number | undefined): void {
    this.drop((limb) => !limb.parent && placeOf(limb.position) === undefined);
    const shifts = new Map<string | undefined, number>();
    for (const { id, parent, position } of this.#withOffshoots(() => true))
      shifts.set(id, shifts.get(parent) ?? (placeOf(position) ?? position) - position);
    this.limbs = this.limbs.map((limb) => ({ ...limb, position: limb.position + (shifts.get(limb.id) ?? 0) }));
  }

  #withOffshoots(isChosen: (limb: Limb) => boolean): Limb[] {
    const ids = new Set<string | undefined>();
    // A branch starts behind its parent, so parents come first.
    return this.limbs
      .toSorted((a, b) => a.position - b.position)
      .filter((limb) => (isChosen(limb) || ids.has(limb.parent)) && ids.add(limb.id));
  }

  #discard(position: number): void {
    this.drop((limb) => !limb.parent && limb.position > position);
    this.dropped.push({ position, spans: sliceSpans(this.trunk, position) });
    this.trunk = sliceSpans(this.trunk, 0, position);
  }

  #grow(position: number, spans: readonly Span[], rank: number): string {
    const id = this.#made++ ? `${this.#stamp}.${this.#made}` : this.#stamp;
    const record = { id, position, count: linesIn(spans), keptAt: this.#now, rank, standing: rank };
    this.limbs = [...this.limbs, { ...record, spans }];
    return id;
  }

  #ranksAt(position: number): { standing: number; next: number } {
    const rivals = this.limbs.filter((limb) => !limb.parent && limb.position === position);
    const standing = rivals[0]?.standing ?? 0;
    return { standing, next: 1 + rivals.reduce((most, { rank }) => Math.max(most, rank), standing) };
  }

  #stand(position: number, standing: number): void {
    this.limbs = this.limbs.map((limb) => (!limb.parent && limb.position === position ? { ...limb, standing } : limb));
  }
}
