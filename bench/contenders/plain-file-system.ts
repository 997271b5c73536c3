import { posix } from "node:path";
import { type FsStat, type IFileSystem, InMemoryFs } from "just-bash/browser";
import type { Bucket } from "../../src/bucket/bucket.ts";
import { listPages } from "../../src/bucket/listing.ts";

/**
 * just-bash on a bucket as one would first write it, for reading: a call to the bucket for each question. It does tell
 * files from directories in a listing, which saves a HEAD for each.
 */
export function plainFileSystem(bucket: Bucket, prefix: string): IFileSystem {
  const keyOf = (path: string): string => prefix + posix.resolve("/", path).slice(1);
  const folderOf = (path: string): string => keyOf(path).replace(/\/?$/, "/");
  const missing = (path: string): Error => new Error(`ENOENT: no such file or directory, '${path}'`);

  async function stat(path: string): Promise<FsStat> {
    const file = keyOf(path) === prefix ? null : await bucket.head(keyOf(path));
    if (!file && (await bucket.list({ prefix: folderOf(path), limit: 1 })).objects.length === 0) throw missing(path);
    const facts = { size: file?.size ?? 0, mtime: new Date(file?.modifiedAt ?? 0), mode: 0o644 };
    return { ...facts, isFile: !!file, isDirectory: !file, isSymbolicLink: false };
  }

  async function readFileBuffer(path: string): Promise<Uint8Array> {
    const object = await bucket.get(keyOf(path));
    if (!object) throw missing(path);
    return object.bytes();
  }

  const readdirWithFileTypes: NonNullable<IFileSystem["readdirWithFileTypes"]> = async (path) => {
    const keys: string[] = [];
    for await (const page of listPages(bucket, { prefix: folderOf(path), shallow: true })) {
      keys.push(...page.prefixes, ...page.objects.map(({ key }) => key));
    }
    return keys.map((key) => {
      const isDirectory = key.endsWith("/");
      return { name: posix.basename(key), isDirectory, isFile: !isDirectory, isSymbolicLink: false };
    });
  };

  return Object.assign(new InMemoryFs(), {
    stat,
    lstat: stat,
    exists: (path: string) => stat(path).then(Boolean, () => false),
    realpath: async (path: string) => posix.resolve("/", path),
    readdirWithFileTypes,
    readdir: async (path: string) => (await readdirWithFileTypes(path)).map(({ name }) => name),
    readFileBuffer,
    readFileBytes: undefined,
    readFile: async (path: string) => new TextDecoder().decode(await readFileBuffer(path)),
  });
}
