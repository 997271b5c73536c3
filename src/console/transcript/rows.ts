import { fieldsOf, type Step, type ToolCall, type ToolCallResult, wordsOfPart } from "../../wire/messages.ts";
import type { Entry } from "./span.ts";

/** With the part that it was read from. */
type Sourced<T> = T & { part: Record<string, unknown> };

/** A call and its result. The call is absent when it is not among the entries on the page. */
export interface Exchange {
  kind: "exchange";
  call?: Sourced<ToolCall>;
  result?: Sourced<ToolCallResult>;
  /** The position of the entry that holds the result. */
  resultAt?: number;
  /** Its turn goes on beyond the entries on the page, so a result may still follow. */
  isCutOff?: boolean;
}

export type Block = Exchange | Extract<Step, { kind: "content" | "reasoning" }>;

export interface Row {
  entry: Entry;
  /** What it shows, in the order in which that was said. */
  blocks: Block[];
  /** Those of its blocks that are calls or results. */
  exchanges: Exchange[];
  /** Later entries that hold only results of this row's calls, and so have no row of their own. */
  folded: Entry[];
}

const isBlank = (step: Step): boolean =>
  step.kind === "content" && (wordsOfPart(step.part) === "" || fieldsOf(step.part).type === "step-start");

/** Puts each result with the latest call that has its id and no result yet. Models do use an id more than once. */
export function rowsOf(entries: readonly Entry[], holdsEnd = true): Row[] {
  const waiting = new Map<string, { row: Row; exchange: Exchange }>();
  const rows: Row[] = [];
  for (const entry of entries) {
    const row: Row = { entry, blocks: [], exchanges: [], folded: [] };
    let host: Row | undefined;
    for (const step of entry.message?.steps ?? []) {
      if (step.kind === "call") {
        const exchange: Exchange = { kind: "exchange", call: { ...step.call, part: step.part } };
        waiting.set(step.call.id, { row, exchange });
        row.blocks.push(exchange);
      } else if (step.kind === "result") {
        const answer = { result: { ...step.result, part: step.part }, resultAt: entry.position };
        const asked = waiting.get(step.result.id);
        waiting.delete(step.result.id);
        if (asked) Object.assign(asked.exchange, answer);
        else row.blocks.push({ kind: "exchange", ...answer });
        host = asked?.row;
      } else if (!isBlank(step)) row.blocks.push(step);
    }
    row.exchanges = row.blocks.filter((block) => block.kind === "exchange");
    if (host && !row.blocks.length) host.folded.push(entry);
    else rows.push(row);
  }
  const turn = rows.findLastIndex(({ entry }) => entry.message?.role === "user");
  for (const row of holdsEnd ? [] : rows.slice(turn + 1)) for (const each of row.exchanges) each.isCutOff = true;
  return rows;
}

/** The position of the first entry, from `position` on, after which no call is still to get its result. */
export function endOfCalls(rows: readonly Row[], position: number): number {
  let end = position;
  for (const { entry, exchanges } of rows) {
    if (entry.position <= end) for (const { resultAt = 0 } of exchanges) end = Math.max(end, resultAt);
  }
  return end;
}
