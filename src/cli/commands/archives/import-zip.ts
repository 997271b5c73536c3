import { HaversackError } from "../../../contract/errors.ts";
import { MAIN_LOG } from "../../../contract/history.ts";
import { digestOf } from "../../../wire/digest.ts";
import { type ConnectOptions, connect, limitsInForce } from "../../connect.ts";
import { countText, report, showProgress, warn } from "../../output.ts";
import { Unpacking } from "./unpack.ts";
import { openSessionZip } from "./zip-file.ts";

interface Options extends ConnectOptions {
  session?: string;
  log?: string;
  append?: boolean;
}

/** A draft that a killed import leaves is removed by the next import of that session, or else by the sweep. */
const DRAFT_MS = 24 * 60 * 60 * 1000;

export const isZipName = (name: string): boolean => /\.zip$/i.test(name);

/** Makes a new session of a zip from `export`. It is unpacked into a draft, and a fork then makes it appear whole. */
export async function importZip(file: string, options: Options): Promise<void> {
  if (options.append || (options.log ?? MAIN_LOG) !== MAIN_LOG)
    throw new HaversackError("misconfigured", "A zip is a whole session, so it takes neither --append nor --log.");
  const zip = await openSessionZip(file);
  try {
    const unpacking = new Unpacking(file, zip, await limitsInForce());
    const description = await unpacking.description();
    const id = options.session ?? description.id;
    const user = await connect(options);
    const draft = user.session(`importing-${digestOf(id).slice(0, 16)}`);
    await draft.delete();
    if (await user.session(id).info())
      throw new HaversackError(
        "already_exists",
        `The session "${id}" exists. Nothing was imported. Choose another --session.`,
      );
    let parts = 0;
    try {
      await draft.update({ expiresAt: new Date(Date.now() + DRAFT_MS).toISOString() });
      const strangers = await unpacking.into(draft, description, () => showProgress(`${++parts} logs and files`));
      for (const name of strangers) warn(`Left out ${name}: it is no part of a session.`);
      await user.fork(draft.id, id);
    } finally {
      await draft.delete();
    }
    const logs = Object.keys(description.names).filter((name) => name.startsWith("history/")).length;
    report({ file, session: id, logs }, options, () => `${id}\timported whole, with ${countText(logs, "log")}`);
  } finally {
    zip.close();
  }
}
