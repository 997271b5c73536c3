// For hosts that call the model themselves, with messages of any shape: the history provider and the OpenAI Agents session.
import pLimit from "p-limit";
import type { Codec, HistoryLog } from "../../contract/history.ts";
import { digestOf } from "../../wire/digest.ts";
import type { Run } from "../run.ts";
import { type Filling, filled, type Mapper, type Spot, spotsIn } from "./format.ts";
import { type Mend, mapValue } from "./free-form.ts";
import { type AttachmentOptions, type Settings, settingsOf } from "./options.ts";
import { copiesFor, itemsIn, leftOut, withContents } from "./prompt.ts";
import { inlineIn, referenceIn } from "./sources.ts";
import { AT_ONCE, copyForAgent, storeInline, tooLarge } from "./storage.ts";

const FILE_PART = /^(input_)?(image|file|audio|video|document|media)([_-](url|data))?$/;

/** A PNG of one pixel. The result of a computer call can only be a picture. */
const BLANK =
  "data:image/png;base64,iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg==";

const asText: Mend = (part, text) => {
  if (part.type === "computer_screenshot") return { ...part, data: BLANK };
  const [found, prefix = ""] = FILE_PART.exec(String(part.type)) ?? [];
  return found && { type: `${prefix}text`, text };
};

/** Files are looked for in a message as it is stored, whatever classes it is made of. */
const mapperOf =
  <T>(codec: Codec<T>): Mapper<T> =>
  (message, visit) => {
    const json = JSON.parse(codec.serialize(message));
    const mapped = mapValue(json, visit, asText);
    return mapped === json ? message : codec.parse(JSON.stringify(mapped));
  };

async function withReferences<T>(
  run: Run,
  map: Mapper<T>,
  { inlineBytes }: Settings,
  messages: readonly T[],
  key: string | undefined,
): Promise<T[]> {
  const session = run.session();
  const found = messages.map((message) => ({
    message,
    spots: spotsIn(map, message),
    isUsers: Object(message).role === "user",
  }));
  for (const inline of found.flatMap(({ spots, isUsers }) => (isUsers ? spots.map(inlineIn) : [])))
    if (inline && inline.size > inlineBytes) throw tooLarge(inline, inlineBytes);

  async function keep(spot: Spot, isUsers: boolean, place: number[]): Promise<Filling | undefined> {
    const inline = inlineIn(spot);
    // A repeat under an idempotency key must make the same entries.
    const nonce = key === undefined ? run.clock.nonce() : digestOf([key, place]).slice(0, 16);
    const url = inline ? await storeInline(session, inline, nonce) : referenceIn(spot)?.text;
    if (url && isUsers) await copyForAgent(session, url);
    return url ? { url } : undefined;
  }
  const limit = pLimit(AT_ONCE);
  const keeping = found.map(async ({ message, spots, isUsers }, at) =>
    filled(map, message, await Promise.all(spots.map((spot, index) => limit(keep, spot, isUsers, [at, index])))),
  );
  return Promise.all(keeping);
}

/** A log of messages whose files may be kept apart from it. */
export interface MessageLog<T> {
  /** The entries as they are stored. */
  stored: HistoryLog<T>;
  /** The same log. Its `append` and `splice` take messages with bytes, and its `read` gives them back. */
  whole: HistoryLog<T>;
  /** Stored messages with the bytes that the model is to get, and notes for the rest. */
  forModel(messages: T[]): Promise<T[]>;
}

export function messageLog<T>(
  run: Run,
  log: string | undefined,
  codec: Codec<T>,
  attachments: AttachmentOptions | boolean = false,
): MessageLog<T> {
  const stored = run.session().history(log, codec);
  if (!attachments) return { stored, whole: stored, forModel: async (messages) => messages };
  const settings = settingsOf(attachments === true ? {} : attachments);
  const map = mapperOf(codec);
  const keep = (messages: readonly T[] = [], key?: string): Promise<T[]> =>
    withReferences(run, map, settings, messages, key);
  return {
    stored,
    whole: {
      ...stored,
      append: async (entries, options) => stored.append(await keep(entries, options?.idempotencyKey), options),
      splice: async (splice) =>
        stored.splice({ ...splice, entries: await keep(splice.entries, splice.idempotencyKey) }),
      async read(window) {
        const page = await stored.read(window);
        const { entries } = page;
        const unbounded = { reasons: new Map(), modelBytes: Number.POSITIVE_INFINITY };
        return { ...page, entries: await withContents(run, map, entries, itemsIn(map, entries), unbounded) };
      },
    },
    forModel(messages) {
      // These are loaded before the turn's own message is added.
      const items = itemsIn(map, messages).map((own) =>
        own.map((item) => ({ ...item, isEarlier: true, isNew: false })),
      );
      const terms = { ...settings, reasons: leftOut(items.flat(), settings), copies: copiesFor(run, items.flat()) };
      return withContents(run, map, messages, items, terms);
    },
  };
}
