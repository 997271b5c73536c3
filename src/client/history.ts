import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import type { Commit, HistoryStream, HistoryWindow, RawLog } from "../contract/history.ts";
import { checkLimit } from "../contract/limits.ts";
import { HEADER, JSONL, versionIn } from "../wire/headers.ts";
import { joinLines, NEWLINE, parseEntry, splitLines } from "../wire/jsonl.ts";
import { gather, piecesOf, streamFrom } from "../wire/streams.ts";
import { follow } from "./follow.ts";
import { type Call, orNull, type Transport } from "./transport.ts";

function windowIn({ headers, body }: Response): HistoryStream {
  const number = (name: string): number => Number(headers.get(name) ?? Number.NaN);
  const length = number(HEADER.entries);
  if (!(length >= 0)) throw new Error(`the answer has no ${HEADER.entries} header`);
  const version = versionIn(headers.get("ETag") ?? "");
  return {
    first: number(HEADER.first),
    count: number(HEADER.count),
    version,
    length,
    body: body ?? new Blob().stream(),
  };
}

/** Whole lines only. A stream that is cut goes on from the next entry, as long as each request brings some. */
async function* resumed(
  whole: HistoryStream,
  open: (window: HistoryWindow) => Promise<HistoryStream>,
): AsyncGenerator<Uint8Array> {
  let { body } = whole;
  for (let received = 0, idle = 0; ; ) {
    let held: Uint8Array[] = [];
    let cause: unknown;
    try {
      for await (const piece of piecesOf(body)) {
        let end = 0;
        for (let next = piece.indexOf(NEWLINE); next >= 0; next = piece.indexOf(NEWLINE, end)) {
          end = next + 1;
          received++;
        }
        if (end) {
          yield* [...held, piece.subarray(0, end)];
          held = [];
          idle = 0;
        }
        if (end < piece.length) held.push(piece.subarray(end));
      }
    } catch (error) {
      cause = error;
    }
    if (received === whole.length) return;
    const message = `The history was cut after ${received} of ${whole.length} entries`;
    if (++idle > 3) throw new HaversackError("unavailable", `${message}.`, {}, { cause });
    const rest = await open({ from: whole.first + received, limit: whole.length - received });
    body = rest.body;
    if (rest.version !== whole.version) {
      await body.cancel();
      throw new HaversackError("history_changed", `${message} and has changed since; read it again.`);
    }
  }
}

/** A log over HTTP. `session` is the transport at the session's path. */
export function remoteLog(session: Transport, log: string): RawLog {
  const { limits } = session;
  const at = (path: string, call?: Call): Call => ({
    ...call,
    path: `/history${path}`,
    query: { log, ...call?.query },
  });
  const open = (window?: HistoryWindow): Promise<HistoryStream> => session.send(at("", { query: window }), windowIn);

  /** Entries are checked here, as the library checks them, so that each is one line of the body. */
  async function send<T = Commit>(path: string, entries: readonly string[], call: Call, command?: object): Promise<T> {
    const lines = entries.map((entry, index) => parseEntry(entry, limits, index + 1));
    const head = command ? `${JSON.stringify(command)}\n` : "";
    const body = toBytes(head + joinLines(lines));
    checkLimit(limits, "appendBytes", body.length - toBytes(head).length - lines.length, "The write");
    return session.json(
      at(path, { method: "POST", repeat: "keyed", headers: { "Content-Type": JSONL }, body, ...call }),
    );
  }

  async function exportWindow(window?: HistoryWindow): Promise<HistoryStream> {
    const whole = await open(window);
    return { ...whole, body: streamFrom(resumed(whole, open)) };
  }

  return {
    append: (entries, terms) => send("", entries, { terms }),
    splice: ({ from, remove, erase, entries = [], ...terms }) =>
      send("", entries, { method: "PATCH", terms }, { from, remove, erase }),
    merge: (entries, { idField, replace, loadedVersion, ...terms } = {}) =>
      send("/merge", entries, { terms }, { idField, replace, loadedVersion }),
    stage: async (entries) => (await send<{ ticket: string }>("/parts", entries, { repeat: "safe" })).ticket,
    commitStaged: (tickets, entries, terms) => send("/parts/commit", entries, { terms }, { tickets }),
    async discardStaged(tickets) {
      await session.json(at("/parts/discard", { method: "POST", json: { tickets }, repeat: "safe" }));
    },
    async read(window) {
      for (let attempt = 1; ; attempt++) {
        const { body, length: _, ...page } = await exportWindow(window);
        try {
          return { entries: splitLines(toText(await gather(piecesOf(body)))), ...page };
        } catch (error) {
          if (attempt === 3 || !hasCode(error, "history_changed")) throw error;
        }
      }
    },
    export: exportWindow,
    follow: (options) => follow(session, at("/events"), options),
    followLink: (json = {}) => session.json(at("/links", { method: "POST", json, repeat: "safe" })),
    search: (query) => session.json(at("/search", { query })),
    stat: () => orNull(session.json(at("/info"))),
    delete: async () => !!(await orNull(session.json(at("", { method: "DELETE", repeat: "safe" })))),
  };
}
