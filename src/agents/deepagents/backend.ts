import { AsyncLocalStorageProviderSingleton } from "@langchain/core/singletons";
import pLimit from "p-limit";
import { type ErrorCode, HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { parsePath } from "../../contract/paths.ts";
import type { Harness } from "../harness.ts";
import { runOf } from "../langgraph/run.ts";
import { failure } from "../tools/tool.ts";
import { contentToStore, type FileWindow, readWhole, readWindow, type WholeFile } from "./content.ts";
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

  async function answer<T>(work: (files: Workspace) => Promise<T>): Answer<T> {
    const files = await workspace();
    return work(files).catch((error) => ({ error: failure(error).text }));
  }

  return {
    ls: (path) => answer(async (files) => ({ files: await entriesIn(files, path) })),
    read: (path, offset = 0, limit = DEFAULT_LINES) => answer((files) => readWindow(files, path, offset, limit)),
    readRaw: (path) => answer(async (files) => ({ data: await readWhole(files, path) })),
    write: (path, content) =>
      answer(async (files) => {
        await files.write(path, contentToStore(path, content));
        return { path };
      }),
    edit: (path, oldText, newText, replaceAll) =>
      answer(async (files) => {
        const { replacements } = await files.edit(path, [{ oldText, newText, replaceAll }]);
        return { path, occurrences: replacements };
      }),
    grep: (pattern, path, glob, maxCount) =>
      answer((files) =>
        matchesOf(files, { pattern, path: path ?? undefined, glob: glob ?? undefined }, maxCount ?? Infinity),
      ),
    glob: (glob, path = "/") =>
      answer(async (files) => ({ files: (await entriesIn(files, path, { glob })).filter(({ is_dir }) => !is_dir) })),
    delete: (path) => answer((files) => remove(files, path).then(() => ({ path }))),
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
