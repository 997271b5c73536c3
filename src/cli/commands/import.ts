import { readdir, stat } from "node:fs/promises";
import { join, parse } from "node:path";
import { HaversackError } from "../../contract/errors.ts";
import { type ConnectOptions, connect, limitsInForce } from "../connect.ts";
import { eachOf } from "../each.ts";
import { importFile, isJsonlName } from "../import-file.ts";
import { countText, report } from "../output.ts";
import { showProgress } from "../progress.ts";

interface Options extends ConnectOptions {
  session?: string;
  log: string;
  append?: boolean;
}

async function filesIn(source: string, { session }: Options): Promise<string[]> {
  if (!(await stat(source)).isDirectory()) return [source];
  if (session !== undefined) {
    throw new HaversackError("misconfigured", "--session is for one file; in a folder, each file names its session.");
  }
  // Hidden files include the "._chat.jsonl" that macOS leaves beside a copy.
  const names = (await readdir(source)).filter((name) => isJsonlName(name) && !name.startsWith("."));
  if (!names.length) throw new HaversackError("not_found", `${source} holds no .jsonl or .ndjson file.`);
  return names.map((name) => join(source, name));
}

function describe({ session, entries, added }: { session: string; entries: number; added: number }): string {
  const already = added < entries ? `, ${entries - added} there already` : "";
  return `${session}\t${countText(added, "entry", "entries")} added${already}`;
}

export async function run(source: string, options: Options): Promise<void> {
  const files = await filesIn(source, options);
  const user = await connect(options);
  const limits = await limitsInForce();
  const total = { files: 0, entries: 0 };

  function onEntries(count: number): void {
    total.entries += count;
    showProgress(`${total.files} of ${countText(files.length, "file")}, ${total.entries} entries read`);
  }

  await eachOf(files, String, async (file) => {
    const { session = parse(file).name, log, append } = options;
    const result = await importFile(user.session(session).history(log), file, { limits, append, onEntries });
    total.files++;
    report({ file, session, ...result }, options, describe);
  });
}
