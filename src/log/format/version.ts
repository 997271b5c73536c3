import { invalidCursor } from "../../contract/errors.ts";
import { EMPTY_VERSION } from "../../contract/history.ts";

/** A log's state, or a follower's place in it. Within one generation, entries are only ever added. */
export interface Version {
  incarnation: string;
  generation: number;
  count: number;
}

export const isEmptyVersion = ({ generation, count }: Version): boolean => generation === 0 && count === 0;

export const versionOf = (version: Version): string =>
  isEmptyVersion(version) ? EMPTY_VERSION : `${version.incarnation}.${version.generation}.${version.count}`;

export function parseVersion(text: string): Version {
  if (text === EMPTY_VERSION) return { incarnation: "", generation: 0, count: 0 };
  const [, incarnation, generation, count] = /^([0-9a-f]+)\.(\d{1,15})\.(\d{1,15})$/.exec(text) ?? [];
  if (incarnation === undefined) throw invalidCursor("a log");
  return { incarnation, generation: Number(generation), count: Number(count) };
}

/** Whether `later` holds all that `earlier` did, in the same positions. */
export function continues(later: Version, earlier: Version): boolean {
  // safeguard: splice-noticed
  const unspliced = later.generation === earlier.generation;
  return (
    isEmptyVersion(earlier) || (later.incarnation === earlier.incarnation && unspliced && later.count >= earlier.count)
  );
}

/** Names a commit for good. It is the version of the values that it set, and the id of the branch that it kept. */
export const stampOf = (incarnation: string, commit: number): string => `${incarnation}-${commit}`;
