import { HaversackError, messageOf } from "../contract/errors.ts";
import type { Codec, HistoryLog, RawLog } from "../contract/history.ts";
import type { SendingLimits } from "../contract/limits.ts";
import type { RawState, State } from "../contract/state.ts";
import { importJsonl } from "./import.ts";

const json = <T>(): Codec<T> => ({ serialize: (entry) => JSON.stringify(entry), parse: (line) => JSON.parse(line) });

function serialize<T>(codec: Codec<T>, entry: T, line: number): string {
  const refuse = (fault: string, cause?: unknown): HaversackError =>
    new HaversackError("invalid_entry", `Entry ${line} cannot be stored: ${fault}.`, { line }, { cause });
  let text: string;
  try {
    text = codec.serialize(entry);
  } catch (cause) {
    throw refuse(messageOf(cause), cause);
  }
  if (typeof text !== "string" || !text.trim()) throw refuse("it has no JSON form");
  if (text.includes("\n") || text.includes("\r")) throw refuse("the serialiser yielded more than one line");
  return text;
}

const mapValues = <A, B>(record: Readonly<Record<string, A>>, change: (value: A) => B): Record<string, B> =>
  Object.fromEntries(Object.entries(record).map(([name, value]) => [name, change(value)]));

/** A log of values on top of a log of JSON text. */
export function historyOver<T>(raw: RawLog, limits: SendingLimits, codec: Codec<T> = json()): HistoryLog<T> {
  function lines(entries: readonly T[]): string[] {
    if (!Array.isArray(entries)) throw new HaversackError("invalid_entry", "Give the entries as an array.");
    return Array.from(entries, (entry, index) => serialize(codec, entry, index + 1));
  }
  const parsed = (entries: readonly string[]): T[] => entries.map((line) => codec.parse(line));
  return {
    raw,
    async commit({ entries, keepAs, addBranch, values, journal, ...rest }) {
      return raw.commit({
        ...rest,
        entries: lines(entries ?? []),
        keepAs: keepAs === undefined ? undefined : serialize(codec, keepAs, 1),
        addBranch: addBranch && { ...addBranch, entries: lines(addBranch.entries) },
        values: values && mapValues(values, (write) => write && { ...write, value: serialize(json(), write.value, 1) }),
        journal: journal && {
          ...journal,
          append: journal.append?.map((event, at) => serialize(json(), event, at + 1)),
        },
      });
    },
    async snapshot(query) {
      const { entries, values, journal, ...rest } = await raw.snapshot(query);
      return {
        ...rest,
        entries: parsed(entries),
        values: mapValues(values, (stored) => ({ ...stored, value: JSON.parse(stored.value) })),
        journal: { ...journal, events: journal.events.map((event) => JSON.parse(event)) },
      };
    },
    readBranch: (id) => raw.readBranch(id).then((entries) => entries && parsed(entries)),
    branches: raw.branches,
    switchBranch: raw.switchBranch,
    eraseBranch: raw.eraseBranch,
    append: async (entries, options) => raw.append(lines(entries), options),
    splice: async (splice) => raw.splice({ ...splice, entries: lines(splice.entries ?? []) }),
    merge: async (entries, options) => raw.merge(lines(entries), options),
    async read(window) {
      const page = await raw.read(window);
      return { ...page, entries: parsed(page.entries) };
    },
    async *follow(options) {
      for await (const event of raw.follow(options)) {
        yield event.type === "entry" ? { ...event, entry: codec.parse(event.entry) } : event;
      }
    },
    import: (jsonl, options) => importJsonl(raw, jsonl, limits, options),
    export: raw.export,
    followLink: raw.followLink,
    search: raw.search,
    stat: raw.stat,
    delete: raw.delete,
  };
}

/** A document as a value, on top of one as JSON text. */
export function stateOver<T>(raw: RawState, codec: Codec<T> = json()): State<T> {
  return {
    raw,
    async get() {
      const found = await raw.get();
      return found && { value: codec.parse(found.value), version: found.version };
    },
    put: async (value, options) => raw.put(serialize(codec, value, 1), options),
    delete: raw.delete,
  };
}
