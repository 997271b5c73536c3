import type { Context } from "@deepseek-ai/cordis";
import type { FileSystem } from "@deepseek-ai/dsh-fs";
import type { Session } from "@deepseek-ai/dsh-session";

/** The mode that one change of a file runs under. */
export type WritePolicy = Parameters<FileSystem["writeText"]>[4];

/** What is used of `dsh-sandbox-policy`, which a host need not install. */
interface SandboxPolicy {
  defaultMode: FileSystem["sandboxMode"];
  workspaceRoot: string;
  resolve(request: { session?: Session }): WritePolicy;
}

export const sandboxOf = (ctx: Context): SandboxPolicy | undefined => ctx.get("sandboxPolicy");
