import { HaversackError } from "../../contract/errors.ts";
import { type ConnectOptions, connect, requireSession } from "../connect.ts";
import { isJsonlName } from "../import-file.ts";
import { printContent, report, sizeText } from "../output.ts";
import { showProgress } from "../progress.ts";
import { fileNameFor, save } from "../save.ts";

export async function run(id: string, file = `${fileNameFor(id)}.zip`, options: ConnectOptions): Promise<void> {
  if (file === "-" && process.stdout.isTTY) {
    throw new HaversackError("misconfigured", "An archive is not for a terminal. Name a file, or redirect the output.");
  }
  await requireSession(id, options);
  const session = (await connect(options)).session(id);
  const body = isJsonlName(file) ? (await session.history().export()).body : await session.zip();
  if (file === "-") return printContent(body);
  let saved = 0;
  const size = await save(file, body, (bytes) => {
    saved += bytes;
    showProgress(sizeText(saved));
  });
  report({ session: id, file, size }, options, () => `${file}\t${sizeText(size)}`);
}
