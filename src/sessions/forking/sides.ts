import type { Step } from "../../bucket/budget.ts";
import { type Folder, type Scope, subfolder } from "../../bucket/scope.ts";

/** What one step of a fork copies between. Writes go under the fork's lease, and pass no fence. */
export interface Sides {
  from: Step<Scope>;
  to: Scope;
  /** A folder that holds both, for a copy inside the store. */
  above: Folder;
}

/** The same part of each side. */
export const sidesAt = ({ from, to, above }: Sides, prefix: string): Sides => ({
  from: subfolder(from, prefix),
  to: subfolder(to, prefix),
  above,
});
