export type { ShellLimits } from "./bounds.ts";
export {
  createFileSystem,
  createShell,
  type Mount,
  type Shell,
  type ShellOptions,
  type ShellResult,
  type WorkspaceFileSystem,
} from "./shell.ts";

export { type BashToolOptions, bashTool } from "./tool.ts";
