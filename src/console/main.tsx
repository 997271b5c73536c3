import { render, type VNode } from "preact";
import { useLayoutEffect, useMemo, useState } from "preact/hooks";
import { AccountContext, identityOf, openAccount, useAccount } from "./account/account.ts";
import { SignIn, takeTokenFromLink, token } from "./account/sign-in.tsx";
import { Dialog } from "./parts/dialog.tsx";
import { Notice } from "./parts/notice.tsx";
import { Empty, Loading } from "./parts/status.tsx";
import { Sidebar } from "./sessions/sidebar.tsx";
import { SessionView } from "./sessions/view.tsx";
import { SharePage, shareUrl } from "./share/page.tsx";
import { address, hrefOf } from "./state/address.ts";
import { refusal, useQuery } from "./state/query.ts";
import { Uploads } from "./uploads/tray.tsx";

/** While it is locked it keeps its place, and can be neither seen nor used. */
function Panes({ isLocked }: { isLocked: boolean }): VNode {
  const account = useAccount();
  const reachable = account.reachable.use();
  const { session = account.boundTo, log } = address.use();
  return (
    <div class="panes" inert={isLocked}>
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
        <Uploads openSession={session} />
        <Notice />
      </div>
      {!isLocked && <Dialog />}
    </div>
  );
}

function Gate(): VNode {
  const { bearer, serial } = token.use();
  const account = useMemo(() => openAccount(() => token.get().bearer), []);
  const { user, boundTo } = account;
  const [hasOpened, setOpened] = useState(false);
  useLayoutEffect(() => refusal.set(undefined), []);

  /** Fails with the service's reason if this account can read nothing. */
  async function checkToken(signal: AbortSignal): Promise<void> {
    await (boundTo === undefined ? user.sessions({ limit: 1 }) : user.session(boundTo).info());
    if (signal.aborted) return;
    refusal.set(undefined);
    setOpened(true);
  }

  const check = useQuery(checkToken, [serial]);
  const refused = refusal.use();
  const error = check.error ?? refused;
  return (
    <AccountContext.Provider value={account}>
      {hasOpened ? <Panes isLocked={error !== undefined} /> : error === undefined && <Loading />}
      {error !== undefined && <SignIn error={error} hadToken={bearer !== undefined} retry={check.retry} />}
    </AccountContext.Provider>
  );
}

/** Nothing that was loaded or begun for one user outlives their token. A new token of theirs goes on in the same place. */
const App = (): VNode => <Gate key={identityOf(token.use().bearer)} />;

if (!shareUrl) {
  takeTokenFromLink();
  addEventListener("hashchange", takeTokenFromLink);
}
// A file that misses its drop zone would otherwise replace the page.
for (const type of ["dragover", "drop"]) addEventListener(type, (event) => event.preventDefault());
// A picture dragged within the page would count as a dropped file.
addEventListener("dragstart", (event) => event.target instanceof HTMLImageElement && event.preventDefault());

render(shareUrl ? <SharePage url={shareUrl} /> : <App />, document.body);
