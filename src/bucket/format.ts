import { sha256 } from "@noble/hashes/sha2.js";
import { bytesToHex } from "@noble/hashes/utils.js";
import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import { FORMAT_KEY, POLICIES } from "../layout/keys.ts";
import { KEY_INTERVAL_MS, RETRY_MS, TRUST_MS } from "../layout/times.ts";
import type { Clock } from "../wire/clock.ts";
import { retry, TryAgain } from "../wire/retry.ts";
import { type Attempt, attempt, type Bucket, BucketFault, OVERWRITE, replacing, type WriteMode } from "./bucket.ts";
import { type ProbeResult, probe } from "./probe/probe.ts";

/** What a new bucket gets. An older one keeps its number, so that older replicas go on during an upgrade. */
const FORMAT_VERSION = 2;
const KNOWN_FORMATS: readonly unknown[] = [1, FORMAT_VERSION];

/** One bucket may be reached by several addresses, each of which is probed. */
const MAX_PROBES = 16;

/** A probe result names its store, so that it does not travel with a copy of the bucket. */
type Probed = ProbeResult & { store: string; at: number };

/**
 * Names the tenants whose policy restricts something, so that an instance need read no policy for any other. It rides
 * in this file because a cold read on R2 has no connection to spare. `operations/policy/marks.ts` keeps it.
 */
export type Marks = Readonly<Record<string, string>>;

/** Any tenant may be restricted. A file that has no list counts as this. */
export const ALL_MARKED: Marks = { "*": "" };

interface FormatFile {
  etag?: string;
  format: unknown;
  probes: Probed[];
  restricted?: Marks;
}

const isMarks = (value: unknown): value is Marks =>
  typeof value === "object" && value !== null && !Array.isArray(value);

function storeOf({ identity }: Bucket): string {
  // A binding's number differs from isolate to isolate, and every one of them is R2.
  return bytesToHex(sha256(toBytes(identity.replace(/^r2:\d+/, "r2")))).slice(0, 16);
}

function parse(text: string): FormatFile {
  let file: { format?: unknown; probes?: unknown; restricted?: unknown } | null;
  try {
    file = JSON.parse(text);
  } catch {
    file = null;
  }
  if (file && KNOWN_FORMATS.includes(file.format)) {
    const probes = Array.isArray(file.probes) ? file.probes.filter(Boolean) : [];
    return { format: file.format, probes, restricted: isMarks(file.restricted) ? file.restricted : undefined };
  }
  const problem =
    file?.format === undefined
      ? "states no format. Restore it, or use another bucket or prefix"
      : `states format ${JSON.stringify(file.format)}, and this Haversack knows only ${KNOWN_FORMATS.join(" and ")}. Upgrade it`;
  throw new HaversackError("unsupported_format", `The bucket's ${FORMAT_KEY} ${problem}.`);
}

export async function readFormatFile(bucket: Bucket): Promise<FormatFile> {
  const object = await bucket.get(FORMAT_KEY);
  return object
    ? { etag: object.etag, ...parse(toText(await object.bytes())) }
    : { format: FORMAT_VERSION, probes: [] };
}

export function putFormatFile(bucket: Bucket, { etag: _, ...file }: FormatFile, mode: WriteMode): Promise<Attempt> {
  const body = toBytes(`${JSON.stringify(file, null, 2)}\n`);
  return attempt(bucket.put(FORMAT_KEY, body, mode, { contentType: "application/json" }));
}

/** The file may have been lost, or written by a release that drops the list, while policies stayed. */
async function firstMarks(bucket: Bucket): Promise<Marks> {
  const { objects, next } = await bucket.list({ prefix: POLICIES, limit: 1 });
  // safeguard: marks-lost
  return objects.length > 0 || next !== undefined ? ALL_MARKED : {};
}

function stillHolds(probed: Probed, clock: Clock): boolean {
  // Format 1 kept no abilities.
  if (probed.safe && !probed.abilities) return false;
  // A bad or unsettled result lapses, so that a store that has been upgraded, or has recovered, is seen as it is.
  return (probed.safe && !probed.unsettled) || clock.now() - probed.at < TRUST_MS;
}

function resultIn({ probes }: FormatFile, bucket: Bucket, clock: Clock): ProbeResult | undefined {
  const store = storeOf(bucket);
  return probes.find((probed) => probed.store === store && stillHolds(probed, clock));
}

/** The probe result that is kept for this store, if any. Throws `unsupported_format`; writes nothing. */
export async function readProbeResult(bucket: Bucket, clock: Clock): Promise<ProbeResult | undefined> {
  return resultIn(await readFormatFile(bucket), bucket, clock);
}

/** The same, with the file's list of restricted tenants. */
export async function readFormat(bucket: Bucket, clock: Clock): Promise<{ probed?: ProbeResult; marks: Marks }> {
  const file = await readFormatFile(bucket);
  return { probed: resultIn(file, bucket, clock), marks: file.restricted ?? ALL_MARKED };
}

/** Writes a probe result into the file, unless `settle` finds in that file what to answer instead. */
function keep(
  bucket: Bucket,
  clock: Clock,
  result: ProbeResult,
  seen: FormatFile,
  settle: (file: FormatFile) => ProbeResult | undefined,
): Promise<ProbeResult> {
  const probed: Probed = { store: storeOf(bucket), at: clock.now(), ...result };
  async function write(isFirst: boolean): Promise<ProbeResult | TryAgain> {
    const file = isFirst ? seen : await readFormatFile(bucket);
    const settled = settle(file);
    if (settled) return settled;
    const probes = [probed, ...file.probes.filter(({ store }) => store !== probed.store)].slice(0, MAX_PROBES);
    const restricted = file.restricted ?? (probed.safe ? await firstMarks(bucket) : undefined);
    const mode = probed.safe ? replacing(file.etag) : OVERWRITE;
    const { outcome } = await putFormatFile(bucket, { format: file.format, probes, restricted }, mode);
    if (outcome === "won") return probed;
    // The winner has usually stored the same result, which will do even when the time for another attempt is up.
    const theirs = outcome === "lost" && settle(await readFormatFile(bucket));
    if (theirs) return theirs;
    const fault = new BucketFault("unsure", `The bucket would not store ${FORMAT_KEY}. Try again.`);
    return new TryAgain(fault, outcome === "throttled" ? KEY_INTERVAL_MS : 0);
  }
  return retry(clock, write, RETRY_MS);
}

/** The probe result that is kept for this store. A store that has none is probed first. */
export async function ensureProbed(bucket: Bucket, clock: Clock): Promise<ProbeResult> {
  const file = await readFormatFile(bucket);
  const kept = resultIn(file, bucket, clock);
  if (kept) return kept;
  const result = await probe(bucket, clock);
  // Replicas that probed together all go by the result that was kept, unless their own was bad.
  return keep(bucket, clock, result, file, (current) => {
    const first = resultIn(current, bucket, clock);
    return first && (result.safe ? first : result);
  });
}

/** Puts a fresh probe result in the place of the one that is kept for this store, if there is one. */
export async function renewProbeResult(bucket: Bucket, clock: Clock, result: ProbeResult): Promise<void> {
  const isKept = ({ probes }: FormatFile): boolean => probes.some(({ store }) => store === storeOf(bucket));
  await keep(bucket, clock, result, await readFormatFile(bucket), (file) => (isKept(file) ? undefined : result));
}
