import { type DiskBucket, diskBucket } from "../bucket/disk/disk.ts";
import { HaversackError, hasCode } from "../contract/errors.ts";
import { forgetServer, isDataFolder, type LocalServer, notedServer } from "./local.ts";

/** The server that holds the folder, or else the way to the buckets: `disk` is the fallback that the settings take. */
export interface Storage {
  server?: LocalServer;
  disk?: () => DiskBucket;
}

/** An endpoint without a bucket is a mistake to report, and no reason to use the disk. */
export const usesS3 = (): boolean => Boolean(process.env.S3_BUCKET || process.env.S3_ENDPOINT);

/** Throws `misconfigured` when another process has the folder. */
export async function takeFolder(folder: string): Promise<() => DiskBucket> {
  const disk = diskBucket(folder);
  await disk.open();
  forgetServer(folder);
  return () => disk;
}

/** Finds the data for a command. Only `serve` makes a folder, so a command in the wrong place leaves nothing behind. */
export async function findStorage(folder: string, advice: string): Promise<Storage> {
  if (usesS3()) return {};
  if (!isDataFolder(folder)) {
    throw new HaversackError("misconfigured", `There is no data in ${folder}. Run "haversack serve" first, ${advice}.`);
  }
  try {
    return { disk: await takeFolder(folder) };
  } catch (error) {
    const server = hasCode(error, "misconfigured") && notedServer(folder);
    if (server) return { server };
    throw error;
  }
}
