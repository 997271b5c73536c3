import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { fileIn } from "../../client/download.ts";
import { type Link, openShare, type Workspace } from "../../client/index.ts";
import { createTransport, orNull } from "../../client/transport.ts";
import { remoteWorkspace } from "../../client/workspace.ts";
import { rangeHeader } from "../../wire/headers.ts";
import { AccountContext, openAccount, useAccount } from "../account/account.ts";
import { Preview } from "../files/preview.tsx";
import { FilePanel } from "../files/tree.tsx";
import { AttachmentPreview, type AttachmentSource } from "../message/attachment.tsx";
import { Action } from "../parts/icon.tsx";
import { counted } from "../parts/measures.tsx";
import { Notice } from "../parts/notice.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { address } from "../state/address.ts";
import { useQuery } from "../state/query.ts";
import { openFeed, useFeed } from "../transcript/feed.ts";
import { Scroller, ScrollKeeper } from "../transcript/scroller.tsx";
import { openSharedLog, type SharedLog } from "./log.ts";

/** The share that this page was served for, if it was. */
export const shareUrl = /\/v1\/shares\/[^/]+$/.test(location.pathname)
  ? location.origin + location.pathname
  : undefined;

const attachmentUrl = (reference: string): string => openShare(shareUrl ?? "").attachmentUrl(reference);

const attachments: AttachmentSource = {
  read(reference, { range } = {}) {
    const call = { headers: range && { Range: rangeHeader(range) } };
    return orNull(
      createTransport({ url: attachmentUrl(reference) }).send(call, (response) => fileIn(response, reference)),
    );
  },
  urlOf: async (reference) => `${attachmentUrl(reference)}?download`,
};

/** Opens at the start, where a reader of someone else's thread begins. */
function SharedTranscript({ log, workspace }: { log: SharedLog; workspace: Workspace }): VNode {
  const [keeper, feed] = useMemo(() => [new ScrollKeeper(), openFeed(log, 0, () => false)] as const, [log]);
  const { span, error } = useFeed(feed);
  return (
    <>
      {!span && !error && <Loading />}
      {span?.count === 0 && <Empty icon="chat" title="Nothing is left to show" />}
      {!!span?.count && <Scroller {...{ span, feed, keeper, workspace, attachments }} />}
      {error !== undefined && <Failure error={error} retry={() => location.reload()} />}
    </>
  );
}

function SharedView({ log, workspace, withheld }: { log: SharedLog; workspace: Workspace; withheld: number }): VNode {
  const { user } = useAccount();
  const { file, attachment } = address.use();
  const [showsFiles, setShowsFiles] = useState(false);
  useEffect(() => setShowsFiles(false), [file]);
  const { files, createdAt } = log.terms;
  return (
    <div class="session" data-files={showsFiles}>
      <main>
        <div class="column" inert={(file ?? attachment) !== undefined}>
          <header class="bar">
            <div class="heading">
              <h1>Shared conversation</h1>
              <small>Shared on {new Date(createdAt).toLocaleDateString()}</small>
            </div>
            <span class="badge">Read-only</span>
            <span class="when-drawer">
              {files && <Action icon="folder" label="Show files" onClick={() => setShowsFiles(true)} />}
            </span>
          </header>
          <SharedTranscript log={log} workspace={workspace} />
          {withheld > 0 && (
            <footer class="bar">
              <span class="hint" role="status">
                {counted(withheld, "entry has", "entries have")} been changed or removed since.
              </span>
            </footer>
          )}
        </div>
        {file !== undefined && <Preview key={file} workspace={workspace} path={file} />}
        {file === undefined && attachment !== undefined && (
          <AttachmentPreview key={attachment} reference={attachment} source={attachments} workspace={workspace} />
        )}
      </main>
      {files && <FilePanel target={{ workspace, user }} onHide={() => setShowsFiles(false)} />}
    </div>
  );
}

/** A share, for someone who has only its URL. No token of this tab is ever sent. */
export function SharePage({ url }: { url: string }): VNode {
  const [account, share, workspace] = useMemo(() => {
    const share = createTransport({ url });
    const link = async (path: string): Promise<Link> => ({
      url: `${url}/files/${path.split("/").map(encodeURIComponent).join("/")}?download`,
      expiresAt: "",
    });
    const visitor = { ...openAccount(), canWrite: false, isVisitor: true };
    return [visitor, share, { ...remoteWorkspace(share), link }] as const;
  }, []);
  const [withheld, setWithheld] = useState(0);
  const { data: log, error } = useQuery(() => openSharedLog(share, (page) => setWithheld(page.withheld ?? 0)), []);
  useEffect(() => void Object.assign(document, { title: "Shared conversation · Haversack" }), []);
  if (!log) return <div class="sign-in">{error ? <Failure error={error} /> : <Loading />}</div>;
  return (
    <AccountContext.Provider value={account}>
      <div class="panes">
        <SharedView {...{ log, workspace, withheld }} />
        <div class="tray" aria-live="polite">
          <Notice />
        </div>
      </div>
    </AccountContext.Provider>
  );
}
