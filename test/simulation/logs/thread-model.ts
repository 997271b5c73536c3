import { versionOf } from "./model.ts";

/** A log with values and branches, as the promises describe it: a tree of entries, of which one path is the log. */
export interface Thread {
  incarnation: string;
  generation: number;
  /** Labels, as everywhere here. */
  entries: readonly string[];
  /** Every entry of the log and of its branches, and the one before it; "" before a first one. */
  tree: Readonly<Record<string, string>>;
  values: Readonly<Record<string, { value: string; version: string; upTo?: number }>>;
  journal: readonly string[];
  branchIds: readonly string[];
}

export const NO_THREAD: Thread = {
  incarnation: "",
  generation: 0,
  entries: [],
  tree: {},
  values: {},
  journal: [],
  branchIds: [],
};

/** A change, with labels for its texts. A branch is given by its id and its entries. */
export interface Intent {
  ifVersion?: string;
  ifValues?: Record<string, string>;
  from?: number;
  keep?: boolean;
  erase?: boolean;
  entries?: string[];
  switchTo?: { id: string; entries: string[] };
  eraseBranch?: { id: string; entries: string[] };
  values?: Record<string, { value: string; upTo?: number; leaseMs?: number } | null>;
  journal?: { clear?: boolean; append?: string[] };
}

const pathTo = (tree: Thread["tree"], entry: string): string[] => (entry ? [...pathTo(tree, tree[entry]), entry] : []);

const without = (tree: Thread["tree"], isRoot: (entry: string) => boolean) =>
  Object.fromEntries(Object.entries(tree).filter(([entry]) => !pathTo(tree, entry).some(isRoot)));

export function refusalOf(thread: Thread, { ifVersion, ifValues = {}, switchTo }: Intent) {
  const holds = ([name, wanted]: [string, string]) =>
    wanted === "*" ? name in thread.values : wanted === (thread.values[name]?.version ?? "0");
  if (!Object.entries(ifValues).every(holds) || (ifVersion ?? versionOf(thread)) !== versionOf(thread))
    return "precondition_failed";
  return switchTo && !thread.branchIds.includes(switchTo.id) ? "not_found" : undefined;
}

/** What the thread holds after a change that is not refused. */
export function changed(thread: Thread, intent: Intent) {
  const { from = thread.entries.length, switchTo, eraseBranch, journal = {} } = intent;
  const erases = intent.erase && from < thread.entries.length;
  let { tree } = thread;
  if (eraseBranch && thread.branchIds.includes(eraseBranch.id))
    tree = without(tree, (entry) => entry === eraseBranch.entries[0]);
  if (erases) tree = without(tree, (entry) => tree[entry] === (thread.entries[from - 1] ?? ""));

  const entries = switchTo ? pathTo(tree, switchTo.entries.at(-1)) : thread.entries.slice(0, from);
  for (const entry of intent.entries ?? []) {
    tree = { ...tree, [entry]: entries.at(-1) ?? "" };
    entries.push(entry);
  }
  const isTrue = ({ upTo = 0 }) => thread.entries.slice(0, upTo).every((entry, at) => entries[at] === entry);
  const values = {
    ...Object.fromEntries(Object.entries(thread.values).filter(([, value]) => isTrue(value))),
    ...intent.values,
  };
  const clears = journal.clear || (erases && !thread.values.lease);
  return { entries, tree, values, journal: [...(clears ? [] : thread.journal), ...(journal.append ?? [])] };
}

/** Equal for two threads that hold the same, whatever their versions. */
export const contentOf = ({ entries, tree, values, journal }: ReturnType<typeof changed>) =>
  JSON.stringify([
    entries,
    Object.entries(tree).sort(),
    Object.entries(values)
      .flatMap(([name, write]) => (write ? [`${name} ${write.value}`] : []))
      .sort(),
    journal,
  ]);
