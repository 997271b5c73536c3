import type { ObjectHead } from "../bucket/bucket.ts";
import type { Scope } from "../bucket/scope.ts";
import type { Path } from "../contract/paths.ts";
import { markerOf } from "../layout/keys.ts";
import { changeFile, together } from "./changes/change.ts";
import { sending } from "./changes/replacement.ts";
import { checkDirectories } from "./clash.ts";
import { inParallel } from "./parallel.ts";
import { ancestorsOf } from "./paths.ts";

/** A marker that exists is left alone, or making two directories in one would meet R2's limit on writes to a key. */
export function putMarker(scope: Scope, directory: string, seen?: ObjectHead | null): Promise<void> {
  const path = `${directory}/`;
  return changeFile<ObjectHead, void>(scope, {
    path,
    seen,
    repeatable: true,
    readCurrent: () => scope.bucket.head(markerOf(directory)),
    plan: (marker) =>
      marker ? { answer: undefined } : { next: () => sending(scope.bucket, path, new Uint8Array()), result: () => {} },
  });
}

export async function createDirectory(scope: Scope, path: Path): Promise<void> {
  if (path === "") return;
  const ancestors = ancestorsOf(path);
  const directories = [...ancestors, path];
  await scope.fence.write(
    () =>
      Promise.all([
        inParallel(ancestors, (directory) => scope.bucket.head(markerOf(directory))),
        checkDirectories(scope, directories),
      ]),
    ([markers]) =>
      together(scope, (inner) =>
        inParallel([...directories.entries()], ([index, directory]) =>
          putMarker(inner, directory, markers[index] ?? null),
        ),
      ),
  );
}
