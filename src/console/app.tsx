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
import { place } from "./state/place.ts";
import { useQuery } from "./state/query.ts";

function Panes({ session }: { session: string | undefined }): VNode {
  const reachable = useAccount().reachable.use();
  return (
    <div class="panes">
      <Sidebar />
      {session ? (
        <SessionView key={session} id={session} />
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
  const refused = account.refused.use();
  // A later 401 runs the check again, to learn the reason.
  const check = useQuery(() => checkAccount(account), [account, refused]);
  const { session = account.boundTo } = place.use();
  if (check.error) return <SignIn error={check.error} hadToken={bearer !== undefined} />;
  if (check.loading) return <Loading />;
  return (
    <AccountContext.Provider value={account}>
      <Panes session={session} />
    </AccountContext.Provider>
  );
}

/** Nothing that was loaded with one token outlives it. */
export function App(): VNode {
  const { bearer, serial } = token.use();
  return <Gate key={serial} bearer={bearer} />;
}
