import * as z from "zod";
import { reachOf } from "../agents/order.ts";
import { MAX_OUTPUT } from "../agents/tools/output.ts";
import { defineTool, type Tool, type ToolContext } from "../agents/tools/tool.ts";
import { excerpt } from "../wire/text.ts";
import { type ShellLimits, shellLimitsOf } from "./bounds.ts";
import { HOME } from "./interpreter.ts";
import { createShell, type Mount, type ShellResult } from "./shell.ts";

/** What `bashTool` takes. */
export interface BashToolOptions {
  /** Other workspaces to show under `/mnt`, by name. A function is called once per run, at its first command. */
  mounts?: Record<string, Mount> | ((run: ToolContext) => Record<string, Mount> | Promise<Record<string, Mount>>);
  limits?: Partial<ShellLimits>;
}

const MAX_STDERR = MAX_OUTPUT / 4;

const ABOUT =
  `Run a bash command line in your workspace, ${HOME}. It has grep, sed, awk, jq, find and the other text commands, ` +
  "but no network and no other programs. Each call starts afresh there, with an empty /tmp.";

/** The end is kept too, since that is where a command says why it failed. */
function clipped(text: string, max: number): string {
  if (text.length <= max) return text;
  const [head, tail] = [excerpt(text, 0, max / 2), excerpt(text, text.length - max / 2, text.length)];
  const left = text.length - head.length - tail.length;
  return `${head}\n[${left} characters are left out here. Narrow the output, as with grep, head or sed -n.]\n${tail}`;
}

function textOf({ stdout, stderr, exitCode }: ShellResult): string {
  const errors = clipped(stderr, MAX_STDERR);
  const parts = [
    clipped(stdout, MAX_OUTPUT - 2 * Math.ceil(errors.length / 2)),
    errors && `[stderr]\n${errors}`,
    exitCode ? `[Exit code ${exitCode}.]` : "",
  ].filter(Boolean);
  const lines = parts.map((part, index) => (index < parts.length - 1 ? part.replace(/\n$/, "") : part));
  return lines.join("\n").toWellFormed() || "[No output.]";
}

/**
 * The tool `bash`, for a harness's `extraTools` or an app's `mcpTools`. It needs the package `just-bash`.
 *
 * @example
 * const harness = createHarness({ store, extraTools: [bashTool()] });
 */
export function bashTool(options: BashToolOptions = {}): Tool {
  const limits = shellLimitsOf(options.limits);
  const { mounts = {} } = options;
  const mounted = new WeakMap<ToolContext, Record<string, Mount>>();

  async function mountsOf(run: ToolContext, readOnly: boolean): Promise<Record<string, Mount>> {
    const given = mounted.get(run) ?? (typeof mounts === "function" ? await mounts(run) : mounts);
    mounted.set(run, given);
    const entries = Object.entries(given);
    return Object.fromEntries(
      entries.map(([name, mount]) => [name, { ...mount, readOnly: readOnly || mount.readOnly }]),
    );
  }

  function define(readOnly: boolean): Tool {
    const notes = [options.mounts && "Shared files are under /mnt.", readOnly && "It cannot change any file."];
    const tool = defineTool({
      name: "bash",
      description: [ABOUT, ...notes.filter(Boolean)].join(" "),
      access: readOnly ? "read" : "write",
      input: { command: z.string().min(1) },
      reach: () => reachOf("files", "", !readOnly),
      async execute(run, { command }) {
        const [files, mounts] = await Promise.all([run.files(), mountsOf(run, readOnly)]);
        return textOf(await createShell(files, { mounts, readOnly, limits, clock: run.clock }).exec(command));
      },
    });
    return { ...tool, root: HOME };
  }

  return { ...define(false), readOnly: define(true) };
}
