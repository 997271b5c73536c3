import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useMemo, useRef, useState } from "preact/hooks";
import { hasCode, type Pin, type SessionInfo } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { BranchSheet } from "../branches/sheet.tsx";
import { Changes } from "../files/changes.tsx";
import { Preview } from "../files/preview.tsx";
import { FilePanel } from "../files/tree.tsx";
import { AttachmentPreview, type AttachmentSource } from "../message/attachment.tsx";
import { withdrawQuestion } from "../parts/dialog.tsx";
import { Failure } from "../parts/status.tsx";
import { ShareSheet } from "../share/sheet.tsx";
import { address } from "../state/address.ts";
import { POLL_MS, useQuery } from "../state/query.ts";
import type { Cut } from "../transcript/cut.ts";
import { Transcript } from "../transcript/transcript.tsx";
import { useDropZone } from "../uploads/sources.ts";
import { SessionHeader } from "./header.tsx";
import { askToForkAt } from "./questions.ts";

/**
 * One life of a session. Its handle is pinned, so nothing that is begun here brings back a deleted session, or reaches
 * a later one with its id. `onReborn` is called when there is such a one.
 */
function OpenSession({ id, onReborn }: { id: string; onReborn(): void }): VNode {
  const { user, canWrite, boundTo } = useAccount();
  const { log, area, file, attachment, changes, branch, share } = address.use();
  const [pin] = useState<Pin>({});
  const session = useMemo(() => user.session(id, { pin }), []);
  const history = useMemo(() => session.history(log).raw, []);
  const born = useRef<string>(undefined);

  async function readInfo(): Promise<SessionInfo | null> {
    const info = await session.info();
    // A read of a log fills the pin, and the transcript's may have come before the session did.
    if (info && pin.life === undefined) await history.snapshot({ last: 0, values: [] }).catch(() => {});
    born.current ??= info?.createdAt;
    if (info && info.createdAt !== born.current) onReborn();
    return info;
  }

  const { data: info, error, retry } = useQuery(readInfo, [], POLL_MS.sessions);
  const branches = useQuery(history.branches, [], POLL_MS.sessions);
  const workspace = area === "notes" ? session.notes : session.files;
  const target = { workspace, user, session: id, area };
  const { over, handlers } = useDropZone(target);
  const [showsFiles, setShowsFiles] = useState(false);
  const onFork = info && canWrite && !boundTo ? (entry: Cut) => askToForkAt(user, info, entry) : undefined;
  const attachments: AttachmentSource = {
    read: session.attachments.read,
    urlOf: async (reference) => (await session.attachments.links([reference], { expiresIn: 600 }))[0]?.url ?? "",
  };
  const rows = { workspace: session.files, attachments };

  useEffect(() => setShowsFiles(false), [file]);
  useEffect(() => withdrawQuestion, []);
  useEffect(() => {
    document.title = `${info?.title || id} · Haversack`;
    return () => void Object.assign(document, { title: "Haversack" });
  }, [info?.title]);

  function overlay(): VNode | undefined {
    if (file !== undefined) return <Preview key={`${area} ${file}`} workspace={workspace} path={file} />;
    if (changes !== undefined) return <Changes key={`${area} ${changes}`} workspace={workspace} label={changes} />;
    if (branch !== undefined) return <BranchSheet key={branch} id={branch} {...{ session, branches }} {...rows} />;
    if (share !== undefined && canWrite) return <ShareSheet session={session} upTo={share} />;
    if (attachment === undefined) return undefined;
    return <AttachmentPreview key={attachment} reference={attachment} source={attachments} workspace={session.files} />;
  }

  const sheet = overlay();
  return (
    <div class="session" data-files={showsFiles} {...(canWrite && handlers)}>
      <main>
        <div class="column" inert={sheet !== undefined}>
          <SessionHeader session={session} info={info} onShowFiles={() => setShowsFiles(true)} />
          {hasCode(error, "damaged", "unsupported_format") && <Failure error={error} retry={retry} />}
          <Transcript
            log={history}
            isMissing={info === null}
            branches={branches.data?.filter(({ parent }) => parent === undefined) ?? []}
            canShare={canWrite}
            onFork={onFork}
            {...rows}
          />
        </div>
        {sheet}
      </main>
      <FilePanel target={target} onHide={() => setShowsFiles(false)} />
      {over !== undefined && (
        <div class="drop">
          <p>Drop to upload to {over ? `“${over}”` : `this session's ${area ?? "files"}`}</p>
        </div>
      )}
    </div>
  );
}

/** An id in the address that no session or log can have is thrown, and shown here. */
export function SessionView({ id }: { id: string }): VNode {
  const [error] = useErrorBoundary();
  const [life, setLife] = useState(0);
  if (!error) return <OpenSession key={life} id={id} onReborn={() => setLife(life + 1)} />;
  return (
    <main class="welcome">
      <Failure error={error} />
    </main>
  );
}
