import { HaversackError } from "../contract/errors.ts";
import { parseId } from "../contract/ids.ts";
import type { User } from "../contract/store.ts";
import { openWorkspace } from "../files/workspace.ts";
import { inSteps } from "../wire/steps.ts";
import { listSessions } from "./catalog/list.ts";
import { searchSessions } from "./catalog/search.ts";
import { type Folder, subfolder, unfenced, workspacePrefix } from "./folder.ts";
import { forkStep } from "./fork.ts";
import { linksTo, type UserFolder } from "./links.ts";
import { infoOf } from "./record/record.ts";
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
      const { listed, ...progress } = await listSessions(user, options);
      const records = listed.map(({ record }) => record).sort((a, b) => b.updatedAt - a.updatedAt);
      return { sessions: records.map(infoOf), ...progress };
    },

    search: (query) => searchSessions(user, query),

    async fork(from, to, options = {}) {
      const source = openSession(user, parseId(from, "session"));
      const target = openSession(user, parseId(to, "session"));
      return inSteps(options, (cursor) => forkStep(source, target, options, cursor));
    },
  };
}
