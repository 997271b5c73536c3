import { Hono } from "hono";
// In your own project these are haversack/server, haversack/auth, haversack/disk, haversack/client and haversack.
import { createApp } from "../../functions/index.ts";
import { signToken } from "../../src/auth/index.ts";
import { diskBucket } from "../../src/bucket/disk/disk.ts";
import { createRemoteStore } from "../../src/client/index.ts";
import { createStore, linkSigner, type Store } from "../../src/index.ts";

/** The service at `HAVERSACK_URL`, or else a folder. A folder's download links are served by `links`, at `ownUrl`. */
export function openStorage(ownUrl: string, folder: string): { store: Store; links: Hono } {
  const { HAVERSACK_URL: url, HAVERSACK_SECRET: secret = crypto.randomUUID() } = process.env;
  const links = new Hono();
  if (url) return { store: createRemoteStore({ url, token: (caller) => signToken({ secret, ...caller }) }), links };
  const bucket = diskBucket(folder);
  links.route("/", createApp({ bucket, secret, log: () => {} }));
  return { store: createStore({ bucket, signLink: linkSigner({ url: ownUrl, secret }) }), links };
}
