import type { VNode } from "preact";
import { useMemo } from "preact/hooks";
import { AccountContext, checkAccount, openAccount, useAccount } from "./account/account.ts";
import { SignIn } from "./account/sign-in.tsx";
import { token } from "./account/token.ts";
import { Uploads } from "./files/uploads.tsx";
import { Dialog } from "./parts/dialog.tsx";
import { Notice } from "./parts/notice.tsx";
import { Empty, Loading } from "./parts/status.tsx";
import { Sidebar } from "./sessions/sidebar.tsx";
import { SessionView } from "./sessions/view.tsx";
import { hrefOf, place } from "./state/place.ts";
import { useQuery } from "./state/query.ts";

function Panes(): VNode {
  const account = useAccount();
  const reachable = account.reachable.use();
  const { session = account.boundTo, log } = place.use();
  return (
    <div class="panes">
      <Sidebar />
      {session ? (
        <SessionView key={hrefOf({ session, log })} id={session} />
      ) : (
        <main class="welcome">
          <Empty icon="chat" title="Choose a session" hint="Its conversation and its files appear here." />
        </main>
      )}
      <div class="tray" aria-live="polite">
        {!reachable && <p class="toast failed">The service cannot be reached. Trying again…</p>}
        <Uploads />
        <Notice />
      </div>
      <Dialog />
    </div>
  );
}

function Gate({ bearer }: { bearer: string | undefined }): VNode {
  const account = useMemo(() => openAccount(bearer), [bearer]);
  const check = useQuery(() => checkAccount(account), [account]);
  const error = account.refusal.use() ?? check.error;
  if (error) return <SignIn error={error} hadToken={bearer !== undefined} retry={check.retry} />;
  if (check.loading) return <Loading />;
  return (
    <AccountContext.Provider value={account}>
      <Panes />
    </AccountContext.Provider>
  );
}

/** Nothing that was loaded with one token outlives it. */
export function App(): VNode {
  const { bearer, serial } = token.use();
  return <Gate key={serial} bearer={bearer} />;
}
