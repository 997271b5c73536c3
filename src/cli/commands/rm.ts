import { HaversackError, hasCode } from "../../contract/errors.ts";
import { connect, connectWorkspace, type WorkspaceOptions } from "../connect.ts";
import { eachOf } from "../each.ts";
import { missing } from "../failure.ts";
import { namesDirectory } from "../listing.ts";
import { report } from "../output.ts";

interface Options extends WorkspaceOptions {
  recursive?: boolean;
  session?: boolean;
}

async function removeSession(id: string, options: Options): Promise<void> {
  const session = (await connect(options)).session(id);
  const existed = await session.info();
  // Also finishes a delete that was cut short, which left no session to be seen.
  await session.delete();
  if (!existed) missing("session", id);
  report({ session: id }, options, () => `Deleted the session ${id}`);
}

export async function run(name: string, paths: string[], options: Options): Promise<void> {
  if (options.session ? paths.length > 0 || options.in !== "session" : paths.length === 0) {
    throw new HaversackError("misconfigured", "Give either the paths to delete, or --session alone.");
  }
  if (options.session) return removeSession(name, options);
  const files = await connectWorkspace(name, options);
  await eachOf(paths, String, async (path) => {
    // An unset variable in a script must not stand for everything.
    if (path === "") throw new HaversackError("invalid_path", "A path is empty.");
    const wasFile = !namesDirectory(path) && (await files.delete(path));
    if (!wasFile) {
      await files.removeDirectory(path, { recursive: options.recursive }).catch((error: unknown) => {
        if (hasCode(error, "not_found")) missing("file or directory", path);
        throw error;
      });
    }
    report({ path }, options, () => `Deleted ${path}`);
  });
}
