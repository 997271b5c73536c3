import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export type Entry = { id: string } & Record<string, unknown>;
export type Files = Record<string, string>;

const ENTRY_BYTES = 1024;
const WORDS = `the flight order report is was from to customer seat refund total café naïve booked shows with and
  quarterly revenue "quoted" agent tool result please confirm payment 2041 17.50 airport changed of file`.split(/\s+/);

/** A word that no generated text holds, but where a scenario puts it. */
export const NEEDLE = "zeppelin";
export const FOLDER = "docs/d0";

let state = 1;
let serial = 0;
let real: object[] = [];

/** Lines of words, `bytes` long as JSON, the same in every run. */
export function text(bytes: number): string {
  let [made, size] = ["", 0];
  while (size < bytes - 12) {
    state = (state * 48_271) % 2_147_483_647;
    const word = WORDS[state % WORDS.length] + (state % 11 ? " " : "\n");
    made += word;
    size += Buffer.byteLength(JSON.stringify(word)) - 2;
  }
  return made + ".".repeat(bytes - size);
}

/** From now on, entries are the lines of this folder's JSONL files, in turn. */
export function useEntriesIn(folder: string): void {
  real = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => name.endsWith(".jsonl"))
    .sort()
    .flatMap((name) => readFileSync(join(folder, name), "utf8").trim().split("\n"))
    .filter((line) => line.trim())
    .map((line) => JSON.parse(line));
  if (!real.length) throw new Error(`${folder} holds no .jsonl file with entries.`);
}

/** An entry whose id no other has: a real one, or a message of 1 KB. */
export function entry(): Entry {
  const id = `m${String(++serial).padStart(8, "0")}`;
  if (real.length) return { ...real[serial % real.length], id };
  const message = { id, role: serial % 2 ? "user" : "assistant", content: "" };
  return { ...message, content: text(ENTRY_BYTES - JSON.stringify(message).length - 1) };
}

export const entries = (count: number): Entry[] => Array.from({ length: count }, entry);

/** A thousand to a directory, the first being `FOLDER`. */
export const pathOf = (index: number): string =>
  `docs/d${Math.floor(index / 1000)}/f${String(index).padStart(5, "0")}.md`;

/** The paths of generated files that an answer for people or models names. */
export const pathsIn = (answer: string): string[] => [...new Set(answer.match(/docs\/d\d+\/f\d+\.md/g))];

/** Every hundredth file ends with the needle. */
export function files(count: number, bytes = 4096): Files {
  const contentOf = (index: number): string => text(bytes) + (index % 100 ? "" : ` ${NEEDLE}`);
  return Object.fromEntries(Array.from({ length: count }, (_, index) => [pathOf(index), contentOf(index)]));
}

export const toJsonl = (entries: readonly unknown[]): string =>
  entries.map((entry) => `${JSON.stringify(entry)}\n`).join("");

export function fromJsonl(jsonl: string, last?: number): unknown[] {
  const lines = jsonl.split("\n").slice(last === undefined ? 0 : -last - 1, -1);
  return lines.map((line) => JSON.parse(line));
}
