import type { Scope } from "../../bucket/scope.ts";
import { toBytes } from "../../contract/bytes.ts";
import type { Edit, EditResult } from "../../contract/files.ts";
import { checkLimit } from "../../contract/limits.ts";
import type { Path } from "../../contract/paths.ts";
import { retry, TryAgain } from "../../wire/retry.ts";
import { checkPlace } from "../clash.ts";
import { contentTypeOf } from "../content-type.ts";
import { missing } from "../paths.ts";
import { readText } from "../read.ts";
import { applyEdits, checkEdits, isAppend } from "./apply-edits.ts";
import { contended, replaceFile } from "./conditional.ts";
import { checkCondition } from "./put.ts";

/** Reads, changes and swaps, again on the new text whenever another writer came first. */
export async function editFile(
  scope: Scope,
  path: Path,
  edits: readonly Edit[],
  ifVersion: string | undefined,
): Promise<EditResult> {
  const { bucket, fence, runtime } = scope;
  const checkLength = (length: number): void => checkLimit(runtime.limits, "textBytes", length, `"${path}", edited,`);
  checkEdits(edits);
  return retry(runtime.clock, async () => {
    const [pass, base] = await Promise.all([fence.enter(), readText(scope, path)]);
    if (!base && !edits.every(isAppend)) throw missing("file", path);
    checkCondition(path, { ifVersion }, base);
    if (!base) await checkPlace(bucket, path);
    const { text, replacements } = applyEdits(base?.text ?? "", edits, checkLength);
    if (text === base?.text) return { version: base.etag, replacements };
    const body = toBytes((base?.bom ?? "") + text);
    checkLength(body.length);
    const write = { path, body, contentType: base?.contentType ?? contentTypeOf(path), id: runtime.clock.nonce() };
    const [version] = await Promise.all([replaceFile(scope, write, base), pass.confirm()]);
    return version ? { version, replacements } : new TryAgain(contended(path));
  });
}
