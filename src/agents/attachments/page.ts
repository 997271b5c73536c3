import pLimit from "p-limit";
import { hasCode } from "../../contract/errors.ts";
import type { Run } from "../run.ts";
import { type Filling, filled, type Mapper, spotsIn } from "./format.ts";
import type { Settings } from "./options.ts";
import { asBytes, referenceIn } from "./sources.ts";
import { AT_ONCE, loadBase64 } from "./storage.ts";

const LINKS_AT_ONCE = 500;

type Named = NonNullable<ReturnType<typeof referenceIn>>;

async function linksTo(run: Run, references: readonly Named[], expiresIn?: number): Promise<Filling[]> {
  const links: Filling[] = [];
  for (let from = 0; from < references.length; from += LINKS_AT_ONCE) {
    const texts = references.slice(from, from + LINKS_AT_ONCE).map(({ text }) => text);
    for (const { url } of await run.session().attachments.links(texts, { expiresIn })) links.push({ url });
  }
  return links;
}

/** What is missing, or could never have been inside a message, keeps its reference. */
const bytesOf = (run: Run, references: Named[], mostBytes: number): Promise<(Filling | undefined)[]> =>
  pLimit(AT_ONCE).map(references, async (reference) => {
    const found = await loadBase64(run.session(), reference, mostBytes);
    return typeof found === "string" ? undefined : asBytes(found.base64, found.contentType, reference.isBase64);
  });

/** Messages or events for a page: with a fresh link for each reference, or its bytes if the store signs no links. */
export async function withAddresses<T>(run: Run, settings: Settings, map: Mapper<T>, values: T[]): Promise<T[]> {
  const named = values.map((value) => spotsIn(map, value).map(referenceIn));
  const references = [...new Map(named.flat().flatMap((each) => (each ? [[each.text, each]] : []))).values()];
  if (references.length === 0) return values;
  const fillings = await linksTo(run, references, settings.linkSeconds).catch((error: unknown) => {
    if (!hasCode(error, "not_supported")) throw error;
    return bytesOf(run, references, settings.inlineBytes);
  });
  const byText = new Map(references.map(({ text }, at) => [text, fillings[at]]));
  const fillingsAt = (at: number): (Filling | undefined)[] =>
    named[at]?.map((each) => each && byText.get(each.text)) ?? [];
  return values.map((value, at) => filled(map, value, fillingsAt(at)));
}
