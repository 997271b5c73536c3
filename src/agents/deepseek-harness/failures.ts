import { FsError, type FsErrorCode } from "@deepseek-ai/dsh-fs";
import { type ErrorCode, HaversackError } from "../../contract/errors.ts";

const FS_CODES: Partial<Record<ErrorCode, FsErrorCode>> = {
  not_found: "FS_NOT_FOUND",
  invalid_path: "FS_NOT_FOUND",
  not_a_directory: "FS_NOT_DIRECTORY",
  is_a_directory: "FS_NOT_REGULAR_FILE",
  not_text: "FS_NOT_TEXT",
  limit_exceeded: "FS_TOO_LARGE",
  forbidden: "FS_PERMISSION_DENIED",
  precondition_failed: "FS_STALE_VERSION",
  no_match: "FS_EDIT_NOT_FOUND",
  ambiguous_match: "FS_AMBIGUOUS_EDIT",
};

export function checkSignal(signal: AbortSignal | undefined): void {
  if (signal?.aborted) throw new FsError("The operation was cancelled.", "FS_ABORTED");
}

/** The error as the harness's tools expect it, with ours as its `cause`. */
export const asFsError = (error: unknown): unknown =>
  error instanceof HaversackError
    ? new FsError(error.message, FS_CODES[error.code] ?? "FS_IO_ERROR", { cause: error })
    : error;

export async function withFsErrors<T>(signal: AbortSignal | undefined, work: () => Promise<T>): Promise<T> {
  checkSignal(signal);
  try {
    return await work();
  } catch (error) {
    throw asFsError(error);
  }
}
