import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import type { Edit, Workspace } from "../contract/files.ts";
import { DEFAULT_LIMITS } from "../contract/limits.ts";
import { missing } from "../files/paths.ts";
import { checkEdits, editBytes } from "../files/writes/apply-edits.ts";
import type { Clock } from "../wire/clock.ts";
import { untilUncontended } from "./contention.ts";
import { decode, encode, readStoredText } from "./lenient/encodings.ts";
import { folded } from "./lenient/names.ts";
import type { Job } from "./order.ts";

/** The edits of one tool call, and how many replacements they made. */
type Call = readonly Edit[];
type Outcome = PromiseSettledResult<number>;

const goesByLine = (call: Call): boolean => call.some((edit) => "line" in edit);

export const lostRace = (path: string): HaversackError =>
  new HaversackError(
    "precondition_failed",
    `Another call changed "${path}" at the same moment, so its lines may have moved. Nothing was changed.`,
    { path },
  );

/** The store repeats an edit that loses a race. That is right for text, but line numbers hold for one version only. */
async function editInStore(files: Workspace, path: string, call: Call): Promise<number> {
  if (!goesByLine(call)) return (await files.edit(path, call)).replacements;
  const file = await files.stat(path);
  if (!file) throw missing("file", path);
  try {
    return (await files.edit(path, call, { ifVersion: file.version })).replacements;
  } catch (error) {
    throw hasCode(error, "precondition_failed") ? lostRace(path) : error;
  }
}

/** The largest file that is gone through again to explain a failed edit. */
const EXPLAINED_BYTES = 256 * 1024;

/** A model that is told to copy the text exactly fails for ever if it cannot see the difference. */
function explained(error: unknown, content: Uint8Array, [edit]: Call): unknown {
  if (!hasCode(error, "no_match") || !edit || !("oldText" in edit) || content.length > EXPLAINED_BYTES) return error;
  const looks = (text: string): string => folded(text.normalize("NFC"));
  const wanted = looks(edit.oldText);
  if (!wanted || !looks(toText(content)).includes(wanted)) return error;
  const message =
    "The text is in the file only with other white space, quotes, dashes or accents, which may look the same. " +
    "Nothing was changed. Replace a shorter part, or whole lines by number.";
  return new HaversackError("no_match", message, error.fields);
}

/** One read and one write for all the calls, each made on the result of the last and answered by itself. */
function editHere(clock: Clock, files: Workspace, path: string, calls: Call[]): Promise<Outcome[]> {
  let firstVersion: string | undefined;
  return untilUncontended(clock, `"${path}"`, async () => {
    const { file, text, encoding } = await readStoredText(files, path);
    firstVersion ??= file.version;
    const original: Uint8Array = toBytes(text);
    let content = original;
    const outcomes = calls.map((call): Outcome => {
      try {
        checkEdits(call);
        if (file.version !== firstVersion && goesByLine(call)) throw lostRace(path);
        const edited = editBytes(content, call, DEFAULT_LIMITS, path);
        content = edited.content;
        return { status: "fulfilled", value: edited.replacements };
      } catch (reason) {
        return { status: "rejected", reason: explained(reason, content, call) };
      }
    });
    if (content === original) return outcomes;
    const stored = encoding === "utf-8" ? content : encode(decode(path, content, "utf-8"), encoding);
    await files.write(path, stored, { ifVersion: file.version, contentType: file.contentType });
    return outcomes;
  });
}

async function editOneByOne(files: Workspace, path: string, calls: Call[]): Promise<Outcome[]> {
  const outcomes: Outcome[] = [];
  for (const call of calls) outcomes.push(...(await Promise.allSettled([editInStore(files, path, call)])));
  return outcomes;
}

/**
 * Makes the calls in order. Several are joined here and not in the store, because requests over HTTP keep no order and
 * may reach different replicas. Throws `not_found`.
 */
async function editInOrder(clock: Clock, files: Workspace, path: string, calls: Call[]): Promise<Outcome[]> {
  const [first = [], second] = calls;
  try {
    if (!second) return [{ status: "fulfilled", value: await editInStore(files, path, first) }];
  } catch (error) {
    // The text may be UTF-16, or hold something that only looks like what was asked for.
    if (!hasCode(error, "not_text") && (!hasCode(error, "no_match") || goesByLine(first))) throw error;
  }
  return editHere(clock, files, path, calls).catch((error: unknown) => {
    if (!hasCode(error, "limit_exceeded")) throw error;
    return editOneByOne(files, path, calls);
  });
}

/** One call that edits a file. */
export interface EditCall<Result> {
  clock: Clock;
  path: string;
  edits: Call;
  /** Does `work` on the workspace and the stored path that the call means. */
  onFile<T>(work: (files: Workspace, path: string) => Promise<T>): Promise<T>;
  report(path: string, replacements: number): Result;
}

/** A job that shares its write with the edits of the same file that follow it. */
export function editJob<Result>(call: EditCall<Result>): Job<Result> & EditCall<Result> {
  return {
    ...call,
    sharing: call.path,
    perform: (jobs) =>
      call.onFile(async (files, path) => {
        const calls = jobs.map(({ edits }) => edits);
        return (await editInOrder(call.clock, files, path, calls)).map((outcome, index) =>
          outcome.status === "rejected"
            ? outcome
            : { ...outcome, value: (jobs[index] ?? call).report(path, outcome.value) },
        );
      }),
  };
}
