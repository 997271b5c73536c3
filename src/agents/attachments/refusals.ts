// A provider does not say which file it has refused, and a host's own agent may not say that it was a refusal at all.
// So a thread keeps what its failures suggest. Nothing here may cost a good attachment its place for one outage.
import { HaversackError } from "../../contract/errors.ts";
import { ANY_VERSION } from "../../contract/history.ts";
import type { Run } from "../run.ts";
import type { Reason } from "./notes.ts";
import type { Item } from "./prompt.ts";

/** By the keys of items. */
export interface Verdicts {
  /** Never given again. */
  refused: string[];
  /** A request that held these has failed. They are refused if the same happens after a turn that worked without them. */
  doubted: string[];
  /** No turn has worked since, so the doubted ones are left out of the next. */
  isPaused?: boolean;
}

export const NO_VERDICTS: Verdicts = { refused: [], doubted: [] };

const VALUE = "refused";
const MOST_KEYS = 200;

export async function readVerdicts(run: Run): Promise<Verdicts> {
  const { values } = await run
    .session()
    .history()
    .snapshot({ last: 0, space: "haversack", values: [VALUE] });
  return { ...NO_VERDICTS, ...Object(values[VALUE]?.value) };
}

/** If this is lost, the next turn finds out the same. It needs the lease, so that it brings no deleted thread back. */
export async function writeVerdicts(run: Run, { refused, doubted, isPaused }: Verdicts): Promise<void> {
  const newest = (keys: string[]): string[] => [...new Set(keys)].slice(-MOST_KEYS);
  const values = { [VALUE]: { value: { refused: newest(refused), doubted: newest(doubted), isPaused } } };
  await run
    .session()
    .history()
    .commit({ space: "haversack", ifValues: { lease: ANY_VERSION }, values })
    .catch(() => {});
}

export function barredBy({ refused, doubted, isPaused }: Verdicts, { key, isEarlier }: Item): Reason | undefined {
  if (refused.includes(key)) return "refused";
  return isPaused && isEarlier && doubted.includes(key) ? "doubted" : undefined;
}

const PASSING = /rate.?limit|overloaded|timed? ?out|temporar|unavailable|quota|api.?key|\b(401|403|429|5\d\d)\b/i;
const REFUSING = /unsupported|not supported|invalid|too large|exceeds|download|image|pdf|media|\b(400|413|415|422)\b/i;

/** Whether an error says that the request's content was at fault, says that it was not, or says neither. */
export function judge(thrown: unknown): "refusal" | "passing" | "unknown" {
  const error = Object(Object(thrown).lastError ?? thrown);
  if (error.name === "AI_DownloadError") return "refusal";
  if (thrown instanceof HaversackError || error.name === "AbortError" || error.isRetryable) return "passing";
  const status = error.statusCode ?? error.status;
  if (typeof status === "number") return [400, 413, 415, 422].includes(status) ? "refusal" : "passing";
  const text = `${error.name} ${error.message ?? error.errorText}`;
  return PASSING.test(text) ? "passing" : REFUSING.test(text) ? "refusal" : "unknown";
}

const isUnusual = ({ url, contentType }: Item): boolean =>
  url !== undefined || !/^(image\/(png|jpeg|gif|webp)|application\/pdf)$/.test(contentType);

/** The files that are the likeliest cause of an error, if any stand out. One that a model has answered to does not. */
export function likeliest(given: readonly Item[], error: unknown): Item[] {
  const { url, message } = Object(error);
  const named = given.filter((item) => item.url && (item.url === url || String(message).includes(item.url)));
  const fresh = given.filter(({ isNew }) => isNew);
  const groups = [named, fresh.filter(isUnusual), judge(error) === "refusal" ? fresh : []];
  return groups.find((group) => group.length > 0) ?? [];
}

export const keysOf = (items: readonly Item[]): string[] => items.map(({ key }) => key);

/** The next turn gets none of the files that this one was given, so it is answered whichever was at fault. */
export function afterFailure(before: Verdicts, given: readonly Item[], error: unknown): Verdicts {
  const twice = before.isPaused ? [] : keysOf(given).filter((key) => before.doubted.includes(key));
  const refused = [...before.refused, ...twice, ...keysOf(likeliest(given, error))];
  return { refused, doubted: [...before.doubted, ...keysOf(given)], isPaused: true };
}

/** `blamed` are the files without which the same request has worked. */
export function afterAnswer(before: Verdicts, given: readonly Item[], blamed: readonly Item[]): Verdicts | undefined {
  const doubted = before.doubted.filter((key) => !keysOf(given).includes(key));
  const isSame = !before.isPaused && !blamed.length && doubted.length === before.doubted.length;
  return isSame ? undefined : { refused: [...before.refused, ...keysOf(blamed)], doubted };
}
