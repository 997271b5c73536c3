import { type Folder, subfolder, unfenced } from "../bucket/scope.ts";
import { HaversackError } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import type { User } from "../contract/store.ts";
import { openWorkspace } from "../files/workspace.ts";
import { workspacePrefix } from "../layout/keys.ts";
import { cursorsOf } from "../wire/cursor.ts";
import { listSessions } from "./catalog/list.ts";
import { searchSessions } from "./catalog/search.ts";
import { forkSession } from "./fork.ts";
import { linksTo, type UserFolder } from "./links.ts";
import { sessionInfoOf } from "./record/record.ts";
import { openSession, sessionHandle } from "./session.ts";

export function userHandle(tenant: Folder, user: UserFolder): User {
  return {
    session: (id) => sessionHandle(user, parseId(id, "session")),

    workspace(owner, name) {
      if (owner !== "user" && owner !== "tenant") {
        throw new HaversackError("invalid_request", 'A shared workspace belongs to "user" or "tenant".');
      }
      const folder = subfolder(owner === "user" ? user : tenant, workspacePrefix(parseId(name, "workspace")));
      return openWorkspace(unfenced(folder), linksTo(user, { kind: owner, name }));
    },

    async sessions(options = {}) {
      const cursors = cursorsOf([user.prefix, "sessions"], { after: "" });
      const { listed, next } = await listSessions(user, options.limit, cursors.parse(options.cursor).after);
      const records = listed.map(({ record }) => record).sort((a, b) => b.updatedAt - a.updatedAt);
      return { sessions: records.map(sessionInfoOf), ...cursors.at(next !== undefined && { after: next }) };
    },

    search: (query) => searchSessions(user, query),

    fork: async (from, to, options = {}) =>
      forkSession(user, openSession, [parseId(from, "session"), parseId(to, "session")], options),
  };
}
