import { connectWorkspace, type WorkspaceOptions } from "../connect.ts";
import { missing } from "../failure.ts";
import { print, printContent } from "../output.ts";

export async function run(session: string, paths: string[], options: WorkspaceOptions): Promise<void> {
  const files = await connectWorkspace(session, options);
  for (const given of paths) {
    const file = (await files.read(given)) ?? missing("file", given);
    const { path, size, version, contentType } = file;
    if (!options.json) await printContent(file.body);
    else
      await print(
        [{ path, size, version, contentType, base64: Buffer.from(await file.bytes()).toString("base64") }],
        options,
      );
  }
}
