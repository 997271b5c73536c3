import { posix } from "node:path";
import { Bash, type Command, type ExecResult, type IFileSystem, InMemoryFs, MountableFs } from "just-bash/browser";
import { messageOf } from "../contract/errors.ts";
import type { Bounds } from "./bounds.ts";
import { refuse } from "./file-system.ts";

/** Where a command finds its workspace, and starts. A workspace at `/` could not have a `bin` or `tmp` of its own. */
export const HOME = "/workspace";

/** just-bash's exit code for a limit that was passed; also a shell's for what cannot be executed. */
export const STOPPED = 126;
const NOT_EXECUTABLE = /Permission denied|Is a directory/;

/** A program's own steps are far cheaper than a shell's commands. */
const STEPS_PER_COMMAND = 10;

/** Everything outside the workspaces. Only `/tmp` takes files, so that none seems stored and then is gone. */
class Scratch extends InMemoryFs {
  #admit(path: string): void {
    if (!/^\/(tmp|dev)(\/|$)/.test(posix.resolve("/", path))) refuse("EROFS", path, `write in ${HOME} or /tmp`);
  }

  override async writeFile(...call: Parameters<IFileSystem["writeFile"]>): Promise<void> {
    this.#admit(call[0]);
    return super.writeFile(...call);
  }

  override async appendFile(...call: Parameters<IFileSystem["appendFile"]>): Promise<void> {
    this.#admit(call[0]);
    return super.appendFile(...call);
  }

  override async cp(...call: Parameters<IFileSystem["cp"]>): Promise<void> {
    this.#admit(call[1]);
    return super.cp(...call);
  }

  override async mv(...call: Parameters<IFileSystem["mv"]>): Promise<void> {
    this.#admit(call[1]);
    return super.mv(...call);
  }

  override async link(...call: Parameters<IFileSystem["link"]>): Promise<void> {
    this.#admit(call[1]);
    return super.link(...call);
  }

  override async symlink(...call: Parameters<IFileSystem["symlink"]>): Promise<void> {
    this.#admit(call[1]);
    return super.symlink(...call);
  }

  override async mkdir(...call: Parameters<IFileSystem["mkdir"]>): Promise<void> {
    if (!(await this.exists(call[0]))) this.#admit(call[0]);
    return super.mkdir(...call);
  }
}

function noteLimit(bounds: Bounds, { exitCode, stderr }: ExecResult): void {
  if (exitCode !== STOPPED || NOT_EXECUTABLE.test(stderr)) return;
  const cause = stderr
    .trim()
    .split("\n")
    .at(-1)
    ?.replace(/, increase executionLimits.*/, "");
  bounds.stop(`It passed a limit${cause ? ` (${cause})` : ""}.`);
}

/**
 * Programs such as awk and sed turn a passed limit into an exit code. A script could go on from there, and store their
 * output cut short. just-bash has no hook for this, so each entry of its table of programs is wrapped.
 */
function watchPrograms(bash: Bash, bounds: Bounds): void {
  const { commands } = bash as unknown as { commands: Map<string, Command> };
  for (const [name, command] of commands) {
    const execute: Command["execute"] = async (...call) => {
      const result = await command.execute(...call).catch((error: unknown) => {
        if (error instanceof Error && error.name === "ExecutionLimitError")
          noteLimit(bounds, { exitCode: STOPPED, stdout: "", stderr: messageOf(error) });
        throw error;
      });
      noteLimit(bounds, result);
      return result;
    };
    commands.set(name, { ...command, execute });
  }
}

/** Runs a command line on these file systems, by their mount points. It has no network and none of the host's files. */
export async function interpret(line: string, mounts: Map<string, IFileSystem>, bounds: Bounds): Promise<ExecResult> {
  const { commands, memoryBytes, outputBytes, seconds } = bounds.limits;
  const steps = commands * STEPS_PER_COMMAND;
  const base = new Scratch({}, { maxTotalBytes: memoryBytes / 2 });
  base.mkdirSync("/tmp");
  const bash = new Bash({
    fs: new MountableFs({
      base,
      mounts: Array.from(mounts, ([mountPoint, filesystem]) => ({ mountPoint, filesystem })),
    }),
    cwd: HOME,
    env: { HOME },
    sleep: (milliseconds) => bounds.clock.sleep(milliseconds, bounds.signal),
    // It patches the process's globals, which the store's own calls need.
    defenseInDepth: false,
    executionLimitProfile: "hardened",
    executionLimits: {
      maxExecutionTimeMs: seconds * 1000,
      maxCommandCount: commands,
      maxLoopIterations: commands,
      maxAwkIterations: steps,
      maxSedIterations: steps,
      maxJqIterations: steps,
      maxWorkUnits: steps * STEPS_PER_COMMAND,
      maxArrayElements: steps,
      maxLiveBytes: memoryBytes,
      maxStringLength: outputBytes,
      maxOutputSize: outputBytes,
    },
  });
  watchPrograms(bash, bounds);
  const began = bounds.clock.now();
  const result = await bash.exec(line, { signal: bounds.signal, rawScript: true });
  // A busy command gives no timer a turn, so just-bash's own deadline ends it.
  if (bounds.clock.now() - began >= seconds * 1000) bounds.timeOut();
  noteLimit(bounds, result);
  return result;
}
