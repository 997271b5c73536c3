import { pages } from "../../wire/steps.ts";
import { connectWorkspace, requireSession, type WorkspaceOptions } from "../connect.ts";
import { EXIT } from "../failure.ts";
import { print, warn } from "../output.ts";

interface Options extends WorkspaceOptions {
  ignoreCase?: boolean;
  fixedStrings?: boolean;
  filesWithMatches?: boolean;
  glob?: string;
}

export async function run(session: string, pattern: string, path: string | undefined, options: Options): Promise<void> {
  const files = await connectWorkspace(session, options);
  const query = {
    pattern,
    path,
    glob: options.glob,
    literal: options.fixedStrings,
    caseSensitive: !options.ignoreCase,
  };
  let last: string | undefined;
  for await (const { results, skipped = [] } of pages((cursor) => files.search({ ...query, cursor }))) {
    for (const { path, reason } of skipped) warn(`Not searched: ${path}. ${reason}`);
    for (const { path, matches } of results) {
      const lines = matches.map((match) => ({ path, ...match }));
      if (!options.filesWithMatches) await print(lines, options, ({ line, text }) => `${path}:${line}:${text}`);
      // A file's matches may run over two pages.
      else if (path !== last) await print([{ path }], options, () => path);
      last = path;
    }
  }
  if (last !== undefined) return;
  await requireSession(session, options);
  process.exitCode = EXIT.failed;
}
