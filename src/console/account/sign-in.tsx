import type { VNode } from "preact";
import { hasCode, messageOf } from "../../contract/errors.ts";
import { focusOnMount } from "../parts/focus.ts";
import { Icon } from "../parts/icon.tsx";
import { Failure } from "../parts/status.tsx";
import { hrefOf } from "../state/address.ts";
import { mayPass } from "../state/query.ts";
import { signal } from "../state/signal.ts";

/** Session storage lasts through a reload, and goes with the tab. */
const KEY = "haversack-token";

/** `serial` rises at each sign-in, also with the same token again. */
export const token = signal({ bearer: sessionStorage.getItem(KEY) ?? undefined, serial: 0 });

/** Takes a token as people paste it: wrapped by a terminal, after "Bearer" or "TOKEN=", or inside a whole link. */
function signIn(pasted: string): void {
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

function reasonFor(error: unknown, hadToken: boolean): string | undefined {
  if (hasCode(error, "token_expired")) return "Your token has expired. Paste a new one to go on where you were.";
  return !hadToken && hasCode(error, "unauthorized") ? undefined : messageOf(error);
}

export function SignIn({ error, hadToken, retry }: { error: unknown; hadToken: boolean; retry(): void }): VNode {
  const reason = reasonFor(error, hadToken);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    const form = event.target as HTMLFormElement;
    signIn(String(new FormData(form).get("token")));
    form.reset();
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <h1 class="brand">
          <Icon name="bag" /> Haversack
        </h1>
        {reason && <Failure error={reason} retry={mayPass(error) ? retry : undefined} />}
        <label>
          Token
          <input name="token" type="password" autocomplete="off" required ref={focusOnMount} />
        </label>
        <button type="submit" class="primary">
          Sign in
        </button>
        <p class="hint">
          <code>npm start</code> prints a token, and <code>haversack token</code> makes one. It is kept in this tab
          only.
        </p>
      </form>
    </main>
  );
}
