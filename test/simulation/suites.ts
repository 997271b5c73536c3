import { readdirSync } from "node:fs";

/** Each folder beside `rig` is one simulation, with its `simulate.ts`, `safeguards.ts` and `catching-seeds.json`. */
export const SUITES = readdirSync(import.meta.dirname, { withFileTypes: true })
  .filter((entry) => entry.isDirectory() && entry.name !== "rig")
  .map(({ name }) => name);
