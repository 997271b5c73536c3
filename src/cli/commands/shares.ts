import type { Share, ShareOptions } from "../../contract/shares.ts";
import { pages } from "../../wire/steps.ts";
import { type ConnectOptions, connect, requireSession } from "../connect.ts";
import { missing } from "../failure.ts";
import { countText, print, timeText, warn } from "../output.ts";

const NEEDS = { service: "A share's link" };

interface Options extends ConnectOptions, Pick<ShareOptions, "upTo" | "log" | "files"> {
  entries?: number;
  expires?: number;
}

export async function share(id: string, options: Options): Promise<void> {
  const { entries, upTo = entries, log, files, expires: expiresIn } = options;
  const made = await (await connect(options, NEEDS)).session(id).share({ upTo, log, files, expiresIn });
  await print([made], options, ({ url }) => url);
}

function describeShare({ id, url, count, files, expiresAt }: Share): string {
  const until = expiresAt ? `, until ${timeText(expiresAt)}` : "";
  return `${id}  ${countText(count, "entry", "entries")}${files ? " and files" : ""}${until}\t${url}`;
}

export async function shares(id: string, options: ConnectOptions): Promise<void> {
  const session = (await connect(options, NEEDS)).session(id);
  let found = 0;
  for await (const { shares, damaged = [] } of pages((cursor) => session.shares({ cursor }))) {
    await print(shares, options, describeShare);
    for (const share of damaged) warn(`The share ${share} is damaged. Revoke it.`);
    found += shares.length;
  }
  if (found === 0) await requireSession(id, options);
}

export async function unshare(id: string, share: string, options: ConnectOptions): Promise<void> {
  if (!(await (await connect(options)).session(id).unshare(share))) missing("share", share);
}
