import { linkSigner, signToken } from "../../src/auth/index.ts";
import { memoryBucket } from "../../src/bucket/memory/memory.ts";
import { createRemoteStore } from "../../src/client/index.ts";
import { createStore } from "../../src/store.ts";
import { service } from "../support/service.ts";
import { SECRET as secret } from "../support/worker.ts";

const url = "http://127.0.0.1";

/** Each call of either function is another replica. */
export const localStore = (bucket = memoryBucket()) => createStore({ bucket, signLink: linkSigner({ url, secret }) });

export function remoteStore(bucket = memoryBucket(), claims = ({ tenant, user }) => ({ tenant, user })) {
  const { fetch } = service({ store: bucket });
  return createRemoteStore({ url, fetch, token: (caller) => signToken({ secret, ...claims(caller) }) });
}

export const STORES = [
  ["in process", localStore],
  ["over HTTP", remoteStore],
] as const;
