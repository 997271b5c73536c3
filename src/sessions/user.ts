import type { Folder } from "../bucket/scope.ts";
import { parseId } from "../contract/ids.ts";
import type { User } from "../contract/store.ts";
import { pageOfSessions } from "./catalog/list.ts";
import { searchSessions } from "./catalog/search.ts";
import { forkSession } from "./fork.ts";
import type { UserFolder } from "./links.ts";
import { openSession, sessionHandle } from "./session.ts";
import { sharedWorkspace } from "./shared.ts";

export function userHandle(tenant: Folder, user: UserFolder): User {
  return {
    session: (id, options) => sessionHandle(user, parseId(id, "session"), options?.pin),
    workspace: (owner, name, options) => sharedWorkspace(tenant, user, owner, name, options?.pin),
    sessions: (options) => pageOfSessions(user, options),
    search: (query) => searchSessions(user, query),

    fork: async (from, to, options = {}) =>
      forkSession(user, openSession, [parseId(from, "session"), parseId(to, "session")], options),
  };
}
