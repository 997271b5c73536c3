import { hrefOf } from "../state/place.ts";
import { signal } from "../state/signal.ts";

/** Session storage lasts through a reload, and goes with the tab. */
const KEY = "haversack-token";

/** `serial` rises at each sign-in, also with the same token again. */
export const token = signal({ bearer: sessionStorage.getItem(KEY) ?? undefined, serial: 0 });

/** Takes a token as people paste it: wrapped by a terminal, after "Bearer" or "TOKEN=", or inside a whole link. */
export function signIn(pasted: string): void {
  const bearer = /eyJ[\w-]*\.[\w-]+\.[\w-]+/.exec(pasted.replace(/\s/g, ""))?.[0] ?? pasted.trim();
  sessionStorage.setItem(KEY, bearer);
  token.set({ bearer, serial: token.get().serial + 1 });
}

export function signOut(): void {
  sessionStorage.removeItem(KEY);
  location.replace(location.pathname);
}

/** Signs in by `#token=…`, and takes that out of the address bar and the tab's history. */
export function takeTokenFromLink(): void {
  const { token: given, ...rest } = Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
  if (!given) return;
  history.replaceState(null, "", hrefOf(rest));
  dispatchEvent(new Event("hashchange"));
  signIn(given);
}
