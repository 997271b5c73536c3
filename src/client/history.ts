import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import type {
  Branch,
  Commit,
  HistoryStream,
  HistoryWindow,
  RawLog,
  SnapshotParts,
  SnapshotQuery,
} from "../contract/history.ts";
import { checkLimit } from "../contract/limits.ts";
import { HEADER, JSONL, versionOfAnswer } from "../wire/headers.ts";
import { joinLines, NEWLINE, parseEntry, splitLines } from "../wire/jsonl.ts";
import { concat, gather, piecesOf, streamFrom } from "../wire/streams.ts";
import { checkValueName } from "../wire/value-names.ts";
import { follow } from "./follow.ts";
import { type Call, orNull, segment, type Transport } from "./transport.ts";

function windowIn({ headers, body }: Response): HistoryStream {
  const number = (name: string): number => Number(headers.get(name) ?? Number.NaN);
  const length = number(HEADER.entries);
  if (!(length >= 0)) throw new Error(`the answer has no ${HEADER.entries} header`);
  const version = versionOfAnswer(headers);
  return {
    first: number(HEADER.first),
    count: number(HEADER.count),
    version,
    length,
    body: body ?? new Blob().stream(),
  };
}

type SnapshotStream = HistoryStream & SnapshotParts<string>;

/** The first line describes the snapshot, and the rest are its entries. */
async function snapshotIn({ body }: Response): Promise<SnapshotStream> {
  const pieces = piecesOf(body ?? "");
  const start: Uint8Array[] = [];
  for (;;) {
    const { done, value } = await pieces.next();
    if (done) throw new Error("the answer was cut");
    const end = value.indexOf(NEWLINE) + 1;
    start.push(end ? value.subarray(0, end) : value);
    if (!end) continue;
    async function* entries(): AsyncGenerator<Uint8Array> {
      yield value.subarray(end);
      yield* pieces;
    }
    return { ...JSON.parse(toText(concat(start))), body: streamFrom(entries()) };
  }
}

/** Reads a stream to its end, and starts again if the log changes while a cut stream is resumed. */
async function gathered<T extends HistoryStream>(
  open: () => Promise<T>,
): Promise<Omit<T, "body" | "length"> & { entries: string[] }> {
  for (let attempt = 1; ; attempt++) {
    const { body, length: _, ...page } = await open();
    try {
      return { entries: splitLines(toText(await gather(piecesOf(body)))), ...page };
    } catch (error) {
      if (attempt === 3 || !hasCode(error, "history_changed")) throw error;
    }
  }
}

async function branchIn(response: Response): Promise<string[]> {
  const entries = splitLines(await response.text());
  if (String(entries.length) !== response.headers.get(HEADER.entries)) throw new Error("the answer was cut");
  return entries;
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

  async function exportSnapshot(query?: SnapshotQuery): Promise<SnapshotStream> {
    for (const name of query?.values ?? []) checkValueName(name);
    const whole = await session.send(at("/snapshot", { query }), snapshotIn);
    return { ...whole, body: streamFrom(resumed(whole, open)) };
  }

  const branch = (id: string): string => `/branches${segment(id, "branch")}`;

  return {
    append: (entries, terms) => send("", entries, { terms }),
    splice: ({ from, remove, erase, keep, entries = [], ...terms }) =>
      send("", entries, { method: "PATCH", terms }, { from, remove, erase, keep }),
    merge: (entries, { idField, replace, loadedVersion, resent, ...terms } = {}) =>
      send("/merge", entries, { terms }, { idField, replace, loadedVersion, resent }),
    stage: async (entries) => (await send<{ ticket: string }>("/parts", entries, { repeat: "safe" })).ticket,
    commitStaged: (tickets, entries, terms) => send("/parts/commit", entries, { terms }, { tickets }),
    async discardStaged(tickets) {
      await session.json(at("/parts/discard", { method: "POST", json: { tickets }, repeat: "safe" }));
    },
    read: (window) => gathered(() => exportWindow(window)),
    commit: ({ entries = [], ifVersion, idempotencyKey, retryAge, ...change }) =>
      send("/commit", entries, { terms: { ifVersion, idempotencyKey, retryAge } }, change),
    snapshot: (query) => gathered(() => exportSnapshot(query)),
    exportSnapshot,
    branches: async () => (await session.json<{ branches: Branch[] }>(at("/branches"))).branches,
    readBranch: async (id) => orNull(session.send(at(branch(id)), branchIn)),
    switchBranch: async (id, terms) =>
      session.json(at(`${branch(id)}/switch`, { method: "POST", terms, repeat: "keyed" })),
    eraseBranch: async (id, terms) =>
      !!(await orNull(session.json(at(branch(id), { method: "DELETE", terms, repeat: "keyed" })))),
    export: exportWindow,
    follow: (options) => follow(session, at("/events"), options),
    followLink: (json = {}) => session.json(at("/links", { method: "POST", json, repeat: "safe" })),
    search: (query) => session.json(at("/search", { query })),
    stat: () => orNull(session.json(at("/info"))),
    // A repeat would find its own tombstone, and take that for a failed condition.
    delete: async ({ ifVersion } = {}) =>
      !!(await orNull(
        session.json(
          at("", { method: "DELETE", terms: { ifVersion }, repeat: ifVersion === undefined ? "safe" : undefined }),
        ),
      )),
  };
}
