import type { Store } from "../../../src/contract/store.ts";
import { createStore } from "../../../src/store.ts";
import type { Replica } from "../rig/replica.ts";
import { sessionPrefix, USER } from "../rig/timeline.ts";

/** A place is a session's id, or the owner of a shared workspace. */
export const isShared = (place: string) => place === "user" || place === "tenant";

export function prefixOf(place: string) {
  if (!isShared(place)) return sessionPrefix(place);
  return `${place === "user" ? USER : "tenants/t/"}workspaces/w/`;
}

export const recordKey = (session: string) => `${sessionPrefix(session)}session.json`;

/** A second user, whose sessions lie between the first one's workspaces and the tenant's. */
export const NEIGHBOUR = "tenants/t/users/v/";

/** What a write stores. */
export const textOf = (id: number) => `<${id}>`;

/** A link is what it would have been signed over. */
export const storeOf = (replica: Replica): Store =>
  createStore({ ...replica.options, signLink: async (target) => ({ url: JSON.stringify(target), expiresAt: "" }) });

export function filesOf(replica: Replica, place: string, pin?) {
  const user = storeOf(replica).user({ tenant: "t", user: "u" });
  return isShared(place) ? user.workspace(place, "w", { pin }) : user.session(place, { pin }).files;
}
