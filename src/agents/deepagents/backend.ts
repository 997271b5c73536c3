import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import pLimit from "p-limit";
import { type ErrorCode, HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import { editJob } from "../edits.ts";
import type { Harness } from "../harness.ts";
import { runOf } from "../langgraph/run.ts";
import { widened } from "../lenient/globs.ts";
import { suggestNames } from "../lenient/names.ts";
import { alone, type Job } from "../order.ts";
import type { Run } from "../run.ts";
import { failure } from "../tools/tool.ts";
import { inOrder, type Method, pathFor } from "./calls.ts";
import { contentToStore, type FileWindow, fill, readWhole, readWindow, type WholeFile } from "./content.ts";
import { type Entry, entriesIn, type Matches, matchesOf } from "./finding.ts";

/** A failure is text for the model, in place of the result. */
export type Answer<T> = Promise<T | { error: string }>;

/** Why one file of an upload or download failed, in deepagents' words. */
export type TransferError = "file_not_found" | "permission_denied" | "is_directory" | "invalid_path";

/** How the upload or download of one file ended. */
export interface Transfer {
  path: string;
  content: Uint8Array | null;
  error: TransferError | null;
}

/** Fits `BackendProtocolV2` of deepagents. */
export interface AgentBackend {
  ls(path: string): Answer<{ files: Entry[] }>;
  read(path: string, offset?: number, limit?: number): Answer<FileWindow>;
  readRaw(path: string): Answer<{ data: WholeFile }>;
  write(path: string, content: string): Answer<{ path: string }>;
  edit(path: string, oldText: string, newText: string, all?: boolean): Answer<{ path: string; occurrences: number }>;
  grep(pattern: string, path?: string | null, glob?: string | null, maxCount?: number | null): Answer<Matches>;
  glob(pattern: string, path?: string): Answer<{ files: Entry[] }>;
  delete(path: string): Answer<{ path: string }>;
  uploadFiles(files: [path: string, content: Uint8Array][]): Promise<Omit<Transfer, "content">[]>;
  downloadFiles(paths: string[]): Promise<Transfer[]>;
}

const DEFAULT_LINES = 500;
const TRANSFERS_AT_ONCE = 6;

const TRANSFER_ERRORS: Partial<Record<ErrorCode, TransferError>> = {
  forbidden: "permission_denied",
  is_a_directory: "is_directory",
  not_a_directory: "invalid_path",
  invalid_path: "invalid_path",
};

/** Any other failure is thrown: a file that could not be read must never pass for one that is not there. */
function transferError(error: unknown): TransferError {
  const name = error instanceof HaversackError ? TRANSFER_ERRORS[error.code] : undefined;
  if (!name) throw error;
  return name;
}

async function download(files: Workspace, path: string): Promise<Transfer> {
  try {
    const content = (await (await files.read(path))?.bytes()) ?? null;
    return { path, content, error: content ? null : "file_not_found" };
  } catch (error) {
    return { path, content: null, error: transferError(error) };
  }
}

/** Deletes a file, or a directory with all that it holds. The root is emptied. */
async function remove(files: Workspace, given: string): Promise<void> {
  const path = parsePath(given);
  if (path === "") for (const entry of await entriesIn(files, path)) await remove(files, entry.path);
  else if (!(await files.delete(path))) await files.removeDirectory(path, { recursive: true });
}

/** A name that looks like a missing one is only suggested, since deepagents has checked its permissions on this one. */
async function onPath<T>(run: Run, path: string, work: Work<T>): Promise<T> {
  const files = await run.files();
  return work(files, path).catch((error: unknown) => suggestNames(files, path, error));
}

type Work<T> = (files: Workspace, path: string) => Promise<T>;

/**
 * A deepagents backend. Build it once: each call finds its files by the `tenant`, `user` and `thread_id` in the
 * `configurable` of the run that makes it, and throws if they are missing.
 *
 * @example
 * const agent = createDeepAgent({ model, backend: agentBackend(harness), checkpointer: new HaversackSaver(harness) });
 */
export function agentBackend(harness: Harness): AgentBackend {
  const workspace = (): Promise<Workspace> =>
    runOf(harness, AsyncLocalStorageProviderSingleton.getRunnableConfig()).files();

  async function submit<T>(method: Method, given: string, jobFor: (run: Run, path: string) => Job<T>): Answer<T> {
    const config = AsyncLocalStorageProviderSingleton.getRunnableConfig();
    const run = runOf(harness, config);
    try {
      const path = pathFor(method, given);
      return await inOrder(run, config, method, path, jobFor(run, path));
    } catch (error) {
      // A factory of workspaces that fails is the host's to mend.
      await run.files();
      return { error: failure(error).text };
    }
  }

  const answer = <T>(method: Method, given: string, work: Work<T>): Answer<T> =>
    submit(method, given, (run, path) => alone(() => onPath(run, path, work)));

  return {
    ls: (given) => answer("ls", given, async (files, path) => ({ files: await entriesIn(files, path) })),
    read: (given, offset = 0, limit = DEFAULT_LINES) =>
      answer("read", given, (files, path) => readWindow(files, path, offset, limit)),
    readRaw: (given) => answer("read", given, async (files, path) => ({ data: await readWhole(files, path) })),
    write: (given, content) =>
      answer("write", given, async (files, path) => {
        await files.write(path, contentToStore(path, content));
        return { path: given };
      }),
    edit(given, oldText, newText, replaceAll) {
      const report = (_: string, occurrences: number): { path: string; occurrences: number } => ({
        path: given,
        occurrences,
      });
      if (oldText === "") {
        return answer("edit", given, (files, path) => fill(files, path, newText).then(() => report(path, 0)));
      }
      const edits = [{ oldText, newText, replaceAll }];
      return submit("edit", given, (run, path) =>
        editJob({ clock: run.clock, path, edits, onFile: (work) => onPath(run, path, work), report }),
      );
    },
    grep: (pattern, given, glob, maxCount) =>
      answer("grep", given ?? "/", (files, path) =>
        matchesOf(files, { pattern, path, glob: widened(glob ?? undefined) }, maxCount ?? Infinity),
      ),
    glob: (glob, given = "/") =>
      answer("glob", given, async (files, path) => ({
        files: (await entriesIn(files, path, { glob: widened(glob) })).filter(({ is_dir }) => !is_dir),
      })),
    delete: (given) => answer("delete", given, (files, path) => remove(files, path).then(() => ({ path: given }))),
    async uploadFiles(uploads) {
      const files = await workspace();
      return pLimit(TRANSFERS_AT_ONCE).map(uploads, async ([path, content]) => ({
        path,
        error: await files.write(path, content).then(() => null, transferError),
      }));
    },
    async downloadFiles(paths) {
      const files = await workspace();
      return pLimit(TRANSFERS_AT_ONCE).map(paths, (path) => download(files, path));
    },
  };
}
