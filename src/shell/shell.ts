import type { IFileSystem } from "just-bash/browser";
import { HaversackError, hasCode, messageOf } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { type Clock, systemClock } from "../wire/clock.ts";
import { Bounds, type ShellLimits, shellLimitsOf } from "./bounds.ts";
import { Draft } from "./draft.ts";
import { openFileSystem } from "./file-system.ts";
import { HOME, interpret, STOPPED } from "./interpreter.ts";
import { saveDrafts } from "./save.ts";

/** Another workspace for a shell to see. */
export interface Mount {
  workspace: Workspace;
  /** Commands get "read-only file system" when they try to change it. */
  readOnly?: boolean;
}

/** What `createShell` takes. */
export interface ShellOptions {
  /** By name; `handbook` appears as `/mnt/handbook`. */
  mounts?: Record<string, Mount>;
  /** Commands cannot change the shell's own workspace. */
  readOnly?: boolean;
  limits?: Partial<ShellLimits>;
  clock?: Clock;
}

/** How a command line ended. */
export interface ShellResult {
  stdout: string;
  /** Its last line says so if a limit, a conflict or a refusal kept the changes from being stored. */
  stderr: string;
  exitCode: number;
}

/** Bash on a workspace. Each command line starts afresh, in the workspace's root and with an empty `/tmp`. */
export interface Shell {
  /** Runs a command line, then writes its changes. Throws only when the store fails. */
  exec(command: string): Promise<ShellResult>;
}

function mountPointOf(name: string): string {
  if (/^[^/\p{Cc}]+$/u.test(name) && !/^\.\.?$/.test(name)) return `/mnt/${name}`;
  throw new HaversackError("invalid_request", `A mount's name is one folder's name, not ${JSON.stringify(name)}.`);
}

/** Runs the command line until it ends or a bound stops it, even while it waits for the store. */
async function runWithin(bounds: Bounds, command: string, mounts: Map<string, IFileSystem>): Promise<ShellResult> {
  const ended = new AbortController();
  const nothing = { stdout: "", stderr: "", exitCode: STOPPED };
  const deadline = bounds.clock.sleep(bounds.limits.seconds * 1000, ended.signal).then(() => {
    if (!ended.signal.aborted) bounds.timeOut();
    return nothing;
  });
  // just-bash lets a failed redirection escape, where bash would print it and end.
  const running = interpret(command, mounts, bounds).catch((error: unknown) => ({
    ...nothing,
    stderr: `bash: ${messageOf(error)}\n`,
    exitCode: 1,
  }));
  const { stdout, stderr, exitCode } = await Promise.race([running, deadline]);
  ended.abort();
  return { stdout, stderr, exitCode };
}

/** What the store refused is told as the command's own failure. An outage is the host's to handle. */
function notStored(result: ShellResult, error: unknown, outcome: string): ShellResult {
  if (!(error instanceof HaversackError) || error.status >= 500) throw error;
  const stopped = hasCode(error, "limit_exceeded");
  const advice = hasCode(error, "precondition_failed") ? " Look at it again, then repeat the command." : "";
  const stderr = `${stopped ? "" : result.stderr}bash: ${error.message} ${outcome}${advice}\n`;
  return { stdout: result.stdout, stderr, exitCode: stopped ? STOPPED : 1 };
}

/**
 * A bash that works on a workspace, in process or over HTTP. It needs the package `just-bash`.
 *
 * @example
 * const { stdout } = await createShell(session.files).exec("grep -rl TODO . | sort");
 */
export function createShell(workspace: Workspace, options: ShellOptions = {}): Shell {
  const limits = shellLimitsOf(options.limits);
  const others = Object.entries(options.mounts ?? {}).map(([name, mount]) => ({ ...mount, at: mountPointOf(name) }));
  const all = [{ workspace, readOnly: options.readOnly, at: HOME }, ...others];
  return {
    async exec(command) {
      if (typeof command !== "string") throw new HaversackError("invalid_request", "The command must be a string.");
      const bounds = new Bounds(limits, options.clock ?? systemClock);
      const opened = all.map((mount) => ({ ...mount, draft: new Draft(mount.workspace, bounds) }));
      const mounts = new Map(opened.map(({ at, draft, readOnly }) => [at, openFileSystem(draft, readOnly)]));
      const result = await runWithin(bounds, command, mounts);
      let outcome = "Nothing was stored.";
      try {
        bounds.signal.throwIfAborted();
        await saveDrafts(
          opened.map(({ draft }) => draft),
          () => {
            outcome = "Some of the command's changes may be stored.";
          },
        );
        return result;
      } catch (error) {
        return notStored(result, error, outcome);
      }
    },
  };
}

/** A just-bash file system over a workspace, whose root is `/`. It keeps its changes in memory until `save`. */
export interface WorkspaceFileSystem extends IFileSystem {
  /**
   * Writes the changes, each on the version that was read. Throws `precondition_failed` if someone else has changed one
   * of those paths. Use a new file system afterwards.
   */
  save(): Promise<void>;
}

/**
 * The file system beneath `createShell`, for a `Bash` of your own. It fetches only what is read.
 *
 * @example
 * const fs = createFileSystem(session.files);
 * await new Bash({ fs, cwd: "/" }).exec("sort names.txt > sorted.txt");
 * await fs.save();
 */
export function createFileSystem(workspace: Workspace, options: { readOnly?: boolean } = {}): WorkspaceFileSystem {
  const draft = new Draft(workspace, new Bounds());
  async function save(): Promise<void> {
    draft.bounds.signal.throwIfAborted();
    await saveDrafts([draft]);
  }
  return { ...openFileSystem(draft, options.readOnly), save };
}
