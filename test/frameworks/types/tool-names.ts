import type { ToolName } from "../../../src/agents/index.ts";

/** The compiler holds this list to `ToolName`, and a test holds it to the tools that a harness has. */
export const TOOL_NAMES = Object.keys({
  file_access_write: 1,
  file_access_read: 1,
  file_access_read_lines: 1,
  file_access_view: 1,
  file_access_delete: 1,
  file_access_ls: 1,
  file_access_grep: 1,
  file_access_replace: 1,
  file_access_replace_lines: 1,
  file_download_link: 1,
  file_memory_write: 1,
  file_memory_read: 1,
  file_memory_delete: 1,
  file_memory_ls: 1,
  file_memory_grep: 1,
  file_memory_replace: 1,
  file_memory_replace_lines: 1,
  session_list: 1,
  session_history: 1,
  session_search: 1,
} satisfies Record<ToolName, 1>);
