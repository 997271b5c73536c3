import type { Scope } from "../bucket/scope.ts";
import type { SessionFolder } from "./folder.ts";
import type { SessionIds } from "./record/record.ts";

/** A session with all that is needed to write to it. */
export type OpenSession = SessionFolder & Scope & { ids: SessionIds };
