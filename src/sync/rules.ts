import { posix } from "node:path";
import ignore, { type Ignore } from "ignore";
import { ancestorsOf, directoryPrefix } from "../files/paths.ts";
import { OWN_FOLDER } from "./record.ts";

export const IGNORE_FILE = ".gitignore";

/** A hook in `.git` would run on this machine, and `.haversack` holds a local server's secret. */
const NEVER_SYNCED = [".git", ".haversack", OWN_FOLDER, ".haversack-*.draft"];

/** A pattern that matches this path and no other. */
export const patternFor = (path: string): string => `/${path.replace(/[\\*?[\] ]/g, "\\$&")}`;

const matcher = (ignorecase: boolean): Ignore => ignore({ ignorecase, allowRelativePaths: true });

/** Which paths a sync leaves alone. Ask about a directory before anything in it. */
export class Rules {
  // In any case, since a disk may fold it.
  readonly #never = matcher(true).add(NEVER_SYNCED);
  readonly #given: Ignore;
  readonly #textAt: (path: string) => Promise<string>;
  readonly #byDirectory = new Map<string, Promise<Ignore | undefined>>();

  /** `textAt` gives an ignore file's text, or "" if there is none. */
  constructor(given: readonly string[], textAt: (path: string) => Promise<string>) {
    this.#given = matcher(false).add(given);
    this.#textAt = textAt;
  }

  #rulesIn(directory: string): Promise<Ignore | undefined> {
    const rules =
      this.#byDirectory.get(directory) ??
      this.#textAt(posix.join(directory, IGNORE_FILE)).then((text) =>
        text ? matcher(false).add(text.normalize()) : undefined,
      );
    this.#byDirectory.set(directory, rules);
    return rules;
  }

  async ignores(path: string, isDirectory: boolean): Promise<boolean> {
    const name = isDirectory ? `${path}/` : path;
    if (this.#never.ignores(name) || this.#given.ignores(name)) return true;
    let isTakenBack = false;
    for (const directory of ["", ...ancestorsOf(path)].reverse()) {
      const rules = await this.#rulesIn(directory);
      const start = directoryPrefix(directory).length;
      const { ignored, unignored } = rules?.test(name.slice(start)) ?? {};
      if (ignored && !isTakenBack) return true;
      // The nearest file decides. One further out would otherwise go on ignoring all that is in this directory.
      if (ignored && isDirectory) rules?.add(`!${patternFor(path.slice(start))}/`);
      isTakenBack ||= !!unignored;
    }
    return false;
  }
}
