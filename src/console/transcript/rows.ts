import type { ToolCall, ToolCallResult } from "../../wire/messages.ts";
import type { Entry } from "./span.ts";

/** A call and its result. The call is absent when it is not among the entries on the page. */
export interface Exchange {
  call?: ToolCall;
  result?: ToolCallResult;
}

export interface Row {
  entry: Entry;
  exchanges: Exchange[];
  /** Later entries that hold only results of this row's calls, and so have no row of their own. */
  folded: Entry[];
}

/** Puts each result with the latest call that has its id and no result yet. Models do use an id more than once. */
export function rowsOf(entries: readonly Entry[]): Row[] {
  const waiting = new Map<string, { row: Row; exchange: Exchange }>();
  const rows: Row[] = [];
  for (const entry of entries) {
    const { text, reasoning, calls = [], results = [] } = entry.view ?? {};
    const row: Row = { entry, exchanges: calls.map((call) => ({ call })), folded: [] };
    for (const exchange of row.exchanges) waiting.set(exchange.call?.id ?? "", { row, exchange });
    let host: Row | undefined;
    for (const result of results) {
      const asked = waiting.get(result.id);
      waiting.delete(result.id);
      if (asked) asked.exchange.result = result;
      else row.exchanges.push({ result });
      host = asked?.row;
    }
    if (host && !text && reasoning === undefined && !row.exchanges.length) host.folded.push(entry);
    else rows.push(row);
  }
  return rows;
}
