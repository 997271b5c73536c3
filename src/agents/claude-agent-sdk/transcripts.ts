import { parseId } from "../../contract/ids.ts";
import type { Session } from "../../contract/store.ts";
import { digestOf } from "../../wire/digest.ts";
import { pages } from "../../wire/steps.ts";

/** Names a session's main transcript or, with `subpath`, one of its subagents'. */
export interface TranscriptKey {
  projectKey: string;
  sessionId: string;
  subpath?: string;
}

/** One line of a transcript, as the SDK wrote it. */
export interface TranscriptEntry {
  type: string;
  uuid?: string;
  [field: string]: unknown;
}

/** The name of the log that holds a transcript, for `session.history` and `user.search`. */
export function transcriptLog({ projectKey, subpath }: Omit<TranscriptKey, "sessionId">): string {
  // A project key alone can take up most of an id.
  const main = `claude-${digestOf(parseId(projectKey, "project"))}`;
  return subpath === undefined ? main : `${main}/${parseId(subpath, "subpath")}`;
}

export async function subpathsIn(session: Session, projectKey: string): Promise<string[]> {
  const prefix = `${transcriptLog({ projectKey })}/`;
  const subpaths: string[] = [];
  for await (const { logs } of pages((cursor) => session.logs({ cursor }))) {
    for (const { name, count } of logs)
      if (count > 0 && name.startsWith(prefix)) subpaths.push(name.slice(prefix.length));
  }
  return subpaths;
}
