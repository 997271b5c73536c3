import { posix } from "node:path";
import type { Context } from "@deepseek-ai/cordis";
import { FsError } from "@deepseek-ai/dsh-fs";
import { defineTool } from "@deepseek-ai/dsh-tools";
import { HaversackError } from "../../contract/errors.ts";
import { pages } from "../../wire/steps.ts";
import { checkSignal, withFsErrors } from "./failures.ts";
import { HaversackFileSystem } from "./file-system.ts";
import type { FileLocation } from "./locations.ts";
import { entriesAt } from "./reading.ts";

const MAX_PATHS = 100;
const MAX_MATCHES = 250;
const MAX_SKIPPED = 20;

const PATH = { type: "string", description: "Where to search. By default, the whole working directory." } as const;
const TEXT = {
  schema: { type: "string" },
  render: (_: unknown, text: string) => [{ type: "text" as const, text }],
} as const;

async function locationAt({ fs }: Context, path: string | undefined, signal: AbortSignal): Promise<FileLocation> {
  if (!(fs instanceof HaversackFileSystem)) {
    throw new HaversackError("misconfigured", "Haversack's search tools need HaversackFileSystem as ctx.fs.");
  }
  return fs.locate(await fs.resolve(path || ".", { signal }));
}

async function glob(location: FileLocation, shown: string, pattern: string, signal: AbortSignal): Promise<string> {
  const paths = (await entriesAt(location, shown, { glob: pattern }, signal))
    .filter(({ type }) => type === "file")
    .sort((a, b) => (b.modifiedAt ?? "").localeCompare(a.modifiedAt ?? ""))
    .map(({ name }) => posix.join(location.path ?? "", name));
  const rest = paths.splice(MAX_PATHS).length;
  if (rest) paths.push(`(${rest} older files are not shown. Narrow the pattern or the path.)`);
  return paths.join("\n") || "No file matches.";
}

async function grep(
  { files, path }: FileLocation,
  query: { pattern: string; glob?: string },
  signal: AbortSignal,
): Promise<string> {
  if (path === null) throw new FsError("The path is outside the session's directory.", "FS_NOT_FOUND");
  const sections: string[] = [];
  const skipped: string[] = [];
  let room = MAX_MATCHES;
  for await (const page of pages((cursor) => files.search({ ...query, path, caseSensitive: true, cursor }))) {
    checkSignal(signal);
    skipped.push(...(page.skipped ?? []).map((file) => `(${file.path} was not searched: ${file.reason})`));
    for (const { path, matches } of page.results) {
      const lines = matches.slice(0, Math.max(0, room)).map(({ line, text }) => `Line ${line}: ${text}`);
      if (lines.length) sections.push([path, ...lines].join("\n"));
      room -= matches.length;
    }
    if (room < 0) break;
  }
  if (sections.length === 0) sections.push("No line matches.");
  if (room < 0) sections.push(`(Only the first ${MAX_MATCHES} matches are shown. Narrow the search.)`);
  const unnamed = skipped.splice(MAX_SKIPPED).length;
  return [...sections, ...skipped, ...(unnamed ? [`(${unnamed} more were not searched.)`] : [])].join("\n\n");
}

/** `glob` and `grep` on the session's workspace, in place of `dsh-tool-fs-search`, which runs ripgrep on the host. */
export const searchTools = {
  name: "haversack-search-tools",
  inject: ["fs", "tools"],
  apply(ctx: Context): void {
    ctx.tools.register(
      defineTool({
        name: "glob",
        description: `Lists the files whose paths match a glob, newest first, up to ${MAX_PATHS}.`,
        parameters: {
          pattern: { type: "string", required: true, description: "Without a slash, it matches names at any depth." },
          path: PATH,
        },
        output: TEXT,
        execute: ({ pattern, path }, { signal }) =>
          withFsErrors(signal, async () => glob(await locationAt(ctx, path, signal), path ?? ".", pattern, signal)),
        presentCall: ({ pattern }) => ({ card: "generic", kind: "search", title: `Glob ${pattern}` }),
      }),
    );
    ctx.tools.register(
      defineTool({
        name: "grep",
        description: `Finds the lines that match a regular expression, by file and with their numbers, up to ${MAX_MATCHES}.`,
        parameters: {
          pattern: { type: "string", required: true, description: "RE2 syntax. Begin with (?i) to ignore case." },
          path: PATH,
          include: { type: "string", description: 'Only files that match this glob, such as "*.{js,ts}".' },
        },
        output: TEXT,
        execute: ({ pattern, path, include }, { signal }) =>
          withFsErrors(signal, async () =>
            grep(await locationAt(ctx, path, signal), { pattern, glob: include }, signal),
          ),
        presentCall: ({ pattern }) => ({ card: "generic", kind: "search", title: `Grep ${pattern}` }),
      }),
    );
  },
};
