import { OVERWRITE } from "../bucket/bucket.ts";
import type { Scope } from "../bucket/scope.ts";
import type { Path } from "../contract/paths.ts";
import { markerOf } from "../layout/keys.ts";
import { checkDirectories } from "./clash.ts";
import { inParallel } from "./parallel.ts";
import { ancestorsOf } from "./paths.ts";

export async function putMarker({ bucket }: Scope, directory: string): Promise<void> {
  await bucket.put(markerOf(directory), new Uint8Array(), OVERWRITE);
}

export async function createDirectory(scope: Scope, path: Path): Promise<void> {
  if (path === "") return;
  const { bucket, fence } = scope;
  const ancestors = ancestorsOf(path);
  // Markers that exist are left alone, or making two directories in one would meet R2's limit on writes to a key.
  await fence.write(
    () =>
      Promise.all([
        inParallel(ancestors, (directory) => bucket.head(markerOf(directory))),
        checkDirectories(bucket, [...ancestors, path]),
      ]),
    ([markers]) => {
      const unmarked = [...ancestors.filter((_, index) => !markers[index]), path];
      return { send: () => inParallel(unmarked, (directory) => putMarker(scope, directory)) };
    },
  );
}
