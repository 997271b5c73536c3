import { HaversackError, hasCode } from "../contract/errors.ts";
import type { FollowEvent, FollowOptions } from "../contract/history.ts";
import { piecesOf } from "../wire/streams.ts";
import { type Call, errorIn, pause, type Transport } from "./transport.ts";

/** The service sends something every 10 s, so a connection that is quiet for this long is dead. */
const SILENCE_MS = 35_000;

type Message = Partial<Record<"id" | "event" | "data", string>>;

/** Reads the service's own events, whose every field is one line. A general parser would be an eighth of the client. */
async function* messagesIn(body: ReadableStream<Uint8Array>, connection: AbortController): AsyncGenerator<Message> {
  let message: Message = {};
  let open = "";
  const decoder = new TextDecoder();
  const watch = (): ReturnType<typeof setTimeout> => setTimeout(() => connection.abort(), SILENCE_MS);
  let timer = watch();
  try {
    // Through a pipe, so that the signal ends the stream whatever `fetch` does with it.
    for await (const piece of piecesOf(body.pipeThrough(new TransformStream(), { signal: connection.signal }))) {
      clearTimeout(timer);
      const [first, ...rest] = decoder.decode(piece, { stream: true }).split("\n");
      const lines = [open + first, ...rest];
      open = lines.pop() ?? "";
      for (const line of lines) {
        const colon = line.indexOf(":");
        if (!line) yield message;
        message = line ? { ...message, [line.slice(0, colon)]: line.slice(colon + 2) } : {};
      }
      timer = watch();
    }
  } finally {
    clearTimeout(timer);
  }
}

/** Follows a log across connections, each going on from the last event of the one before. */
export async function* follow(
  transport: Transport,
  call: Call,
  { after, signal }: FollowOptions = {},
): AsyncGenerator<FollowEvent<string>> {
  let connected = false;
  for (let failures = 0; !signal?.aborted; ) {
    const connection = new AbortController();
    const close = (): void => connection.abort();
    signal?.addEventListener("abort", close);
    try {
      const request = { ...call, query: { ...call.query, after }, signal: connection.signal };
      const body = await transport.send(request, (response) => response.body as ReadableStream<Uint8Array>);
      for await (const { id, event, data = "" } of messagesIn(body, connection)) {
        if (signal?.aborted) return;
        if (event === "problem") throw errorIn(JSON.parse(data));
        connected ||= event === "ready";
        after = id ?? after;
        const cursor = after as string;
        if (event === "reset") yield { type: event, count: JSON.parse(data).count, cursor };
        if (event !== "entry") continue;
        // The entry is cut out as text, to keep it byte for byte.
        const [start = "", position] = data.match(/^\{"position":(\d+),"entry":/) ?? [];
        yield { type: event, entry: data.slice(start.length, -1), position: Number(position), cursor };
        failures = 0;
      }
      if (!connected) throw new HaversackError("unavailable", "The answer was not a stream of events.");
      failures = 0;
    } catch (error) {
      if (signal?.aborted) return;
      const passing =
        !(error instanceof HaversackError) || (connected && hasCode(error, "unavailable", "rate_limited"));
      if (!passing) throw error;
      failures++;
    } finally {
      signal?.removeEventListener("abort", close);
      close();
    }
    if (!signal?.aborted) await pause(failures, 0, signal);
  }
}
