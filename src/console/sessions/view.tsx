import type { VNode } from "preact";
import { useEffect, useErrorBoundary, useMemo, useState } from "preact/hooks";
import { useAccount } from "../account/account.ts";
import { Preview } from "../files/preview.tsx";
import { FilePanel } from "../files/tree.tsx";
import { useDropZone } from "../files/uploads.tsx";
import { Failure } from "../parts/status.tsx";
import { address } from "../state/address.ts";
import { POLL_MS, useQuery } from "../state/query.ts";
import { Transcript } from "../transcript/transcript.tsx";
import { askToFork, SessionHeader } from "./header.tsx";

function OpenSession({ id }: { id: string }): VNode {
  const { user, canWrite, boundTo } = useAccount();
  const { log, at, area, file } = address.use();
  const session = useMemo(() => user.session(id), [id]);
  const { data: info } = useQuery(session.info, [session], POLL_MS.sessions);
  const workspace = area === "notes" ? session.notes : session.files;
  const { over, handlers } = useDropZone(workspace);
  const [showsFiles, setShowsFiles] = useState(false);
  const onFork = info && canWrite && !boundTo ? (at: number) => askToFork(user, info, { log, at }) : undefined;

  useEffect(() => setShowsFiles(false), [file]);
  useEffect(() => {
    document.title = `${info?.title || id} · Haversack`;
    return () => void Object.assign(document, { title: "Haversack" });
  }, [info?.title]);

  return (
    <div class="session" data-files={showsFiles} {...(canWrite && handlers)}>
      <main>
        <div class="column" inert={file !== undefined}>
          <SessionHeader session={session} info={info} onShowFiles={() => setShowsFiles(true)} />
          <Transcript key={at} session={session} isMissing={info === null} onFork={onFork} />
        </div>
        {file !== undefined && <Preview key={`${area} ${file}`} workspace={workspace} path={file} />}
      </main>
      <FilePanel workspace={workspace} onHide={() => setShowsFiles(false)} />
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
  if (!error) return <OpenSession id={id} />;
  return (
    <main class="welcome">
      <Failure error={error} />
    </main>
  );
}
