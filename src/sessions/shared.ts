import { attempt, CREATE } from "../bucket/bucket.ts";
import { type Fence, type Folder, NO_FENCE, subfolder } from "../bucket/scope.ts";
import { toBytes, toText } from "../contract/bytes.ts";
import { HaversackError } from "../contract/errors.ts";
import type { Workspace } from "../contract/files.ts";
import { parseId } from "../contract/ids.ts";
import type { Pin } from "../contract/store.ts";
import { openWorkspace } from "../files/workspace.ts";
import { USER_LIFE, workspacePrefix } from "../layout/keys.ts";
import { retry, TryAgain } from "../wire/retry.ts";
import { markingFence } from "./due/fence.ts";
import { linksTo, type UserFolder } from "./links.ts";
import { fenceKeys } from "./record/pin.ts";

const userErased = (): HaversackError =>
  new HaversackError("session_deleted", "The user that this handle belongs to has been erased.");

async function readLife({ bucket }: Folder): Promise<string | undefined> {
  const object = await bucket.get(USER_LIFE);
  return object ? toText(await object.bytes()) : undefined;
}

/** The user's life, which must be the pin's. It is named when a pin or an upload link first needs it. */
function userLife(user: Folder, pin: Pin = {}): Promise<string> {
  const { clock } = user.runtime;
  return retry(clock, async () => {
    const life = await readLife(user);
    // safeguard: user-life
    if (pin.life !== undefined && pin.life !== life) throw userErased();
    const named = life ?? clock.nonce();
    if (life === undefined && (await attempt(user.bucket.put(USER_LIFE, toBytes(named), CREATE))).outcome !== "won") {
      return new TryAgain(new HaversackError("unavailable", "The user's record could not be written. Try again."));
    }
    pin.life ??= named;
    return named;
  });
}

/** An erasure lists again after removing the user's life, so it finds every write that saw the life once it had landed. */
function userFence(user: Folder, pin: Pin): Fence {
  const keyNow = fenceKeys(user.runtime.clock, pin);
  return {
    ...NO_FENCE,
    get key() {
      return keyNow() + (user.heldFor ?? "");
    },
    async write(read, decide) {
      const [life, found] = await Promise.all([userLife(user, pin), read()]);
      const step = await decide(found);
      if ("answer" in step) return step.answer;
      const result = await step.send();
      if (step.landed?.(result) === false) return result;
      try {
        // safeguard: user-recheck
        if ((await readLife(user)) === life) return result;
        await step.undo?.(result);
      } catch (cause) {
        throw new HaversackError("outcome_unknown", "The write is stored, but could not be confirmed.", {}, { cause });
      }
      throw new HaversackError("outcome_unknown", "The user was erased during the write.");
    },
  };
}

export function sharedWorkspace(
  tenant: Folder,
  user: UserFolder,
  owner: "user" | "tenant",
  name: string,
  pin?: Pin,
): Workspace {
  if (owner !== "user" && owner !== "tenant") {
    throw new HaversackError("invalid_request", 'A shared workspace belongs to "user" or "tenant".');
  }
  const folder = subfolder(owner === "user" ? user : tenant, workspacePrefix(parseId(name, "workspace")));
  const links = linksTo(user, { kind: owner, name }, () => userLife(user, pin));
  const fence = pin ? userFence(user, pin) : { ...NO_FENCE, key: user.heldFor ?? "" };
  return openWorkspace({ ...folder, fence: markingFence(folder, fence) }, links);
}
