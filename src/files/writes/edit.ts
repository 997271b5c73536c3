import type { ObjectHead } from "../../bucket/bucket.ts";
import type { NextStep, Scope } from "../../bucket/scope.ts";
import { toBytes } from "../../contract/bytes.ts";
import type { Edit, EditResult } from "../../contract/files.ts";
import { checkLimit } from "../../contract/limits.ts";
import type { Path } from "../../contract/paths.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { refuseClash } from "../clash.ts";
import { contentTypeOf } from "../content-type.ts";
import { missing } from "../paths.ts";
import { readText } from "../read.ts";
import type { DecodedText } from "../text.ts";
import { applyEdits, checkEdits, isAppend } from "./apply-edits.ts";
import { contended, replaceFile } from "./conditional.ts";
import { checkCondition } from "./put.ts";

/** Reads, changes and writes back conditionally, again on the new text whenever another writer came first. */
export async function editFile(
  scope: Scope,
  path: Path,
  edits: readonly Edit[],
  ifVersion: string | undefined,
): Promise<EditResult> {
  const { bucket, fence, runtime } = scope;
  const checkLength = (length: number): void => checkLimit(runtime.limits, "textBytes", length, `"${path}", edited,`);
  checkEdits(edits);

  async function decide(base: (ObjectHead & DecodedText) | null): Promise<NextStep<EditResult | TryAgain>> {
    if (!base && !edits.every(isAppend)) throw missing("file", path);
    checkCondition(path, { ifVersion }, base);
    if (!base) await refuseClash(bucket, path);
    const { text, replacements } = applyEdits(base?.text ?? "", edits, checkLength);
    if (text === base?.text) return { answer: { version: base.etag, replacements } };
    const body = toBytes((base?.bom ?? "") + text);
    checkLength(body.length);
    const write = { path, body, contentType: base?.contentType ?? contentTypeOf(path), id: runtime.clock.nonce() };
    return {
      async send() {
        const version = await replaceFile(scope, write, base);
        return version ? { version, replacements } : new TryAgain(contended(path));
      },
    };
  }
  return retry(runtime.clock, () => fence.write(() => readText(scope, path), decide));
}
