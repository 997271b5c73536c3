import type { HistoryWindow } from "../../contract/history.ts";
import { type ConnectOptions, connect, requireSession } from "../connect.ts";
import { countText, printContent, warn } from "../output.ts";
import { usesS3 } from "../storage.ts";

interface Options extends ConnectOptions, HistoryWindow {
  log: string;
  follow?: boolean;
}

export async function run(id: string, options: Options): Promise<void> {
  const { last, from, limit, follow } = options;
  // While this process held the folder, no other could write to it.
  const session = (await connect(options, { service: follow && !usesS3() ? "--follow" : undefined })).session(id);
  const log = session.history(options.log).raw;
  const { body, version, count } = await log.export({ last, from, limit });
  await printContent(body);
  if (!follow) return count === 0 ? requireSession(id, options) : undefined;
  for await (const event of log.follow({ after: version })) {
    if (event.type === "reset")
      warn(`The history was changed, and now has ${countText(event.count, "entry", "entries")}.`);
    else if (event.position >= (from ?? 0)) await printContent(`${event.entry}\n`);
  }
}
