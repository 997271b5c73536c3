import type { VNode } from "preact";
import { hasCode, messageOf } from "../../contract/errors.ts";
import { focusOnMount } from "../parts/focus.ts";
import { Icon } from "../parts/icon.tsx";
import { Failure } from "../parts/status.tsx";
import { signIn } from "./token.ts";

function reasonFor(error: unknown, hadToken: boolean): string | undefined {
  if (hasCode(error, "token_expired")) return "Your token has expired. Paste a new one to go on where you were.";
  return !hadToken && hasCode(error, "unauthorized") ? undefined : messageOf(error);
}

export function SignIn({ error, hadToken, retry }: { error: unknown; hadToken: boolean; retry(): void }): VNode {
  const reason = reasonFor(error, hadToken);

  function submit(event: SubmitEvent): void {
    event.preventDefault();
    signIn(String(new FormData(event.target as HTMLFormElement).get("token")));
  }

  return (
    <main class="sign-in">
      <form class="card" onSubmit={submit}>
        <h1 class="brand">
          <Icon name="bag" /> Haversack
        </h1>
        {reason && <Failure error={reason} retry={hasCode(error, "unavailable", "rate_limited") ? retry : undefined} />}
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
