import type * as z from "zod";
import { HaversackError } from "../../contract/errors.ts";
import type { Workspace } from "../../contract/files.ts";
import { onLookalike } from "../lenient/names.ts";
import { type Reach, reachOf } from "../order.ts";
import type { ToolContext } from "./tool.ts";

/** The workspace or the notebook, whose files are read and edited alike. */
export interface FileArea {
  id: Reach["area"];
  prefix: "file_access" | "file_memory";
  noun: "file" | "note";
  name: z.ZodString;
  /** The path for a name that the model gave. */
  parse(name: string): string;
  /** Throws if a stored path is not the model's to use. */
  check?(path: string): void;
  open(run: ToolContext): Workspace | Promise<Workspace>;
}

export function missing(noun: string, name: string): never {
  throw new HaversackError("not_found", `There is no ${noun} ${JSON.stringify(name)}.`);
}

/** The reach of a tool that reads or writes the file that its `file_name` names. */
export const namedFile =
  (area: FileArea, access: "read" | "write") =>
  ({ file_name }: { file_name: string }): Reach =>
    reachOf(area.id, area.parse(file_name), access === "write");

/** Does `work` on the file that the model means by `name`. `work` throws `not_found` if there is none at a path. */
export async function onFile<T>(
  area: FileArea,
  run: ToolContext,
  name: string,
  work: (files: Workspace, path: string) => Promise<T>,
): Promise<T> {
  const files = await area.open(run);
  return onLookalike(files, area.parse(name), "file", (path) => {
    area.check?.(path);
    return work(files, path);
  });
}
