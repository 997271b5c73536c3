import type { RawLog, SharedPage } from "../../client/index.ts";
import type { Transport } from "../../client/transport.ts";
import { memberOf, membersOf } from "../../wire/json-parts.ts";

/** A shared thread as a log that never changes. Its pages are read as the reader comes to them. */
export interface SharedLog extends Pick<RawLog, "read" | "follow"> {
  /** What the first page says of the share. */
  terms: SharedPage<string>;
}

/** The entries keep their text, so that "Show JSON" has their numbers as they are stored. */
async function pageIn(response: Response): Promise<SharedPage<string>> {
  const text = await response.text();
  const entries = Array.from(membersOf(memberOf(text, "entries")?.text ?? ""), (entry) => entry.text);
  return { ...JSON.parse(text), entries };
}

/** `onPage` hears of each page, the last of which says how many entries are left out. */
export async function openSharedLog(share: Transport, onPage: (page: SharedPage<string>) => void): Promise<SharedLog> {
  let entries: string[] = [];
  async function readPage(cursor?: string): Promise<SharedPage<string>> {
    const page = await share.send({ query: { cursor } }, pageIn);
    entries = entries.concat(page.entries);
    onPage(page);
    return page;
  }
  const terms = await readPage();
  let { cursor } = terms;
  return {
    terms,
    async read({ from = 0, last, limit = last ?? 0 } = {}) {
      // One entry more than is asked for, so that the count shows whether any follows.
      while (cursor !== undefined && entries.length <= from + limit) ({ cursor } = await readPage(cursor));
      return { entries: entries.slice(from, from + limit), first: from, count: entries.length, version: "" };
    },
    follow: () => ({ [Symbol.asyncIterator]: () => ({ next: () => new Promise(() => {}) }) }),
  };
}
