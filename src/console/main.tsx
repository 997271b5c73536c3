import { render, type VNode } from "preact";
import { useMemo } from "preact/hooks";
import { AccountContext, openAccount, useAccount } from "./account/account.ts";
import { SignIn, takeTokenFromLink, token } from "./account/sign-in.tsx";
import { Uploads } from "./files/uploads.tsx";
import { Dialog } from "./parts/dialog.tsx";
import { Notice } from "./parts/notice.tsx";
import { Empty, Loading } from "./parts/status.tsx";
import { Sidebar } from "./sessions/sidebar.tsx";
import { SessionView } from "./sessions/view.tsx";
import { SharePage, shareUrl } from "./share/page.tsx";
import { address, hrefOf } from "./state/address.ts";
import { useQuery } from "./state/query.ts";

function Panes(): VNode {
  const account = useAccount();
  const reachable = account.reachable.use();
  const { session = account.boundTo, log } = address.use();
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
  const { user, boundTo } = account;
  // Fails with the service's reason if this account can read nothing.
  const firstRead = (): Promise<unknown> =>
    boundTo === undefined ? user.sessions({ limit: 1 }) : user.session(boundTo).info();
  const check = useQuery(firstRead, [account]);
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
function App(): VNode {
  const { bearer, serial } = token.use();
  return <Gate key={serial} bearer={bearer} />;
}

if (!shareUrl) {
  takeTokenFromLink();
  addEventListener("hashchange", takeTokenFromLink);
}
// A file that misses its drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
// A picture dragged within the page would count as a dropped file.
addEventListener("dragstart", (event) => event.target instanceof HTMLImageElement && event.preventDefault());

render(shareUrl ? <SharePage url={shareUrl} /> : <App />, document.body);
