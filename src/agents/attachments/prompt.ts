import pLimit from "p-limit";
import { COPIES, copyPathOf } from "../../contract/attachments.ts";
import { digestOf } from "../../wire/digest.ts";
import type { Run } from "../run.ts";
import { type Filling, filled, type Mapper, type Spot, spotsIn } from "./format.ts";
import { hintAt, noteOn, type Reason } from "./notes.ts";
import { EARLIER_BYTES, type Settings } from "./options.ts";
import { asBytes, inlineIn, referenceIn } from "./sources.ts";
import { AT_ONCE, loadBase64 } from "./storage.ts";

/** A file that a prompt holds or names. */
export interface Item {
  /** The same in every turn. */
  key: string;
  name: string;
  contentType: string;
  /** Unknown for a URL, which the SDK or the provider fetches. */
  size?: number;
  url?: string;
  reference?: ReturnType<typeof referenceIn>;
  /** It came before the user's last message. */
  isEarlier: boolean;
  /** No reply of the model follows it. */
  isNew: boolean;
}

export function itemOf(spot: Spot, place: Pick<Item, "isEarlier" | "isNew">): Item {
  const { value } = spot;
  const reference = referenceIn(spot);
  const facts = reference ?? inlineIn(spot);
  const contentType = spot.contentType || facts?.contentType || "application/octet-stream";
  const key = reference?.id ?? digestOf([value.length, value.slice(0, 500), value.slice(-500)]);
  if (facts) return { ...place, key, name: facts.name, contentType, size: facts.size, reference };
  return { ...place, key, name: spot.name ?? value.slice(0, 100), contentType, url: value };
}

/** The files of each message. */
export function itemsIn<M>(map: Mapper<M>, messages: readonly M[]): Item[][] {
  const lastOf = (role: string): number => messages.findLastIndex((message) => Object(message).role === role);
  const [question, reply] = [lastOf("user"), lastOf("assistant")];
  return messages.map((message, at) =>
    spotsIn(map, message).map((spot) => itemOf(spot, { isEarlier: at < question, isNew: at > reply })),
  );
}

/** Why each file that the model is not to get is left out. The newest have the first claim to the bytes. */
export function leftOut(
  items: readonly Item[],
  { modelBytes, earlier, earlierBytes }: Settings,
  barred: (item: Item) => Reason | undefined = () => undefined,
): Map<Item, Reason> {
  const reasons = new Map<Item, Reason>();
  const room = { all: modelBytes, count: earlier, earlier: earlierBytes };
  function admit(item: Item): Reason | undefined {
    const { size } = item;
    if (size === undefined) return undefined;
    const isRepeat = item.isEarlier && !item.isNew;
    if (size > room.all) return isRepeat && size <= modelBytes ? "earlier" : "large";
    if (isRepeat) {
      room.earlier ??= Math.max(EARLIER_BYTES, size);
      if (room.count === 0 || size > room.earlier) return "earlier";
      room.count--;
      room.earlier -= size;
    }
    room.all -= size;
    return undefined;
  }
  for (const item of items.toReversed()) {
    const reason = barred(item) ?? admit(item);
    if (reason) reasons.set(item, reason);
  }
  return reasons;
}

/** The copies that the agent's tools can reach now. Its workspace may be another than the session's. */
export async function copiesFor(run: Run, items: readonly Item[]): Promise<Set<string>> {
  if (!items.some(({ reference }) => reference)) return new Set();
  const listing = await run
    .files()
    .then((files) => files.list(COPIES, { recursive: true }))
    .catch(() => null);
  return new Set(listing?.entries.map(({ name }) => `${COPIES}/${name}`));
}

/** The messages for the model: with the bytes of each attachment, or a note that says why not. */
export async function withContents<M>(
  run: Run,
  map: Mapper<M>,
  messages: readonly M[],
  items: readonly Item[][],
  {
    reasons,
    modelBytes,
    copies,
  }: { reasons: Map<Item, Reason>; modelBytes: number; copies?: Promise<ReadonlySet<string>> },
): Promise<M[]> {
  const limit = pLimit(AT_ONCE);
  async function fillingFor(item: Item): Promise<Filling | undefined> {
    const { reference } = item;
    const found = reasons.get(item) ?? (reference && (await limit(loadBase64, run.session(), reference, modelBytes)));
    const path = reference && copyPathOf(reference.path);
    const copy = path && (await copies)?.has(path) ? path : undefined;
    if (typeof found !== "string")
      return found && { ...asBytes(found.base64, found.contentType, reference?.isBase64), hint: copy && hintAt(copy) };
    reasons.set(item, found);
    return { note: noteOn(item, found, copy) };
  }
  return Promise.all(
    messages.map(async (message, at) => filled(map, message, await Promise.all((items[at] ?? []).map(fillingFor)))),
  );
}
