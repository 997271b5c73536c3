import type { VNode } from "preact";
import { useEffect } from "preact/hooks";
import { hasCode, messageOf } from "../../contract/errors.ts";
import { useAccount } from "../account/account.ts";
import { Action } from "../parts/icon.tsx";
import { Age, counted, countOf, sizeOf } from "../parts/measures.tsx";
import { address, hrefOf } from "../state/address.ts";
import { cancel, dropUploads, sendAgain, type Upload, uploads } from "./queue.ts";

const MAX_SHOWN = 3;

function Progress({ upload: { path, file, sent = 0, stop } }: { upload: Upload }): VNode {
  const doing = `Uploading ${sent ? `${sizeOf(sent)} of ` : ""}${sizeOf(file.size)}`;
  return (
    <>
      <small>{stop.signal.aborted ? "Cancelling…" : doing}</small>
      <progress aria-label={`Uploading ${path}`} max={file.size} {...(sent > 0 && { value: sent })} />
    </>
  );
}

const isForGood = ({ error }: Upload): boolean => hasCode(error, "session_deleted", "session_deleting");

/** One whose place is not on the screen offers only the way there. */
function UploadToast({ upload, isHere }: { upload: Upload; isHere: boolean }): VNode {
  const { target, path, error } = upload;
  const { session, area } = target;
  const fault = isForGood(upload) ? "Not uploaded: the session has been deleted." : messageOf(error);
  return (
    <div class={error ? "toast failed" : "toast"}>
      <div>
        <strong>{path}</strong>
        {!isHere && (
          <a href={hrefOf({ session, area })}>
            in the {area ?? "files"} of “{session}”
          </a>
        )}
        {!error && <Progress upload={upload} />}
        {!!error && <small>{upload.existing ? "Not uploaded: a file of this name is already there." : fault}</small>}
      </div>
      {!!error && isHere && !isForGood(upload) && (
        <button type="button" onClick={() => sendAgain(upload)}>
          Try again
        </button>
      )}
      <Action icon="close" label={error ? "Dismiss" : "Cancel upload"} onClick={() => cancel(upload)} />
    </div>
  );
}

/** Names every file that "Replace all" would replace. */
function Clashes({ clashes }: { clashes: Upload[] }): VNode {
  return (
    <section class="toast clashes" aria-label="Files that are already there">
      <strong>{counted(clashes.length, "file is", "files are")} already there</strong>
      <ul>
        {clashes.map((upload) => (
          <li key={upload}>
            <div>
              {upload.path}
              <small>
                {upload.replaces && "Changed again: "}
                {sizeOf(upload.existing?.size ?? 0)}, <Age time={upload.existing?.modifiedAt ?? ""} />
              </small>
            </div>
            <button type="button" onClick={() => sendAgain(upload)}>
              Replace
            </button>
            <Action icon="close" label="Skip" onClick={() => cancel(upload)} />
          </li>
        ))}
      </ul>
      {clashes.length > 1 && (
        <footer>
          <button type="button" onClick={() => clashes.forEach(cancel)}>
            Skip all
          </button>
          <button type="button" class="primary" onClick={() => clashes.forEach(sendAgain)}>
            Replace all
          </button>
        </footer>
      )}
    </section>
  );
}

export function Uploads({ openSession }: { openSession: string | undefined }): VNode {
  const { user } = useAccount();
  const { area } = address.use();
  const isHere = ({ target }: Upload): boolean => target.session === openSession && target.area === area;
  const isClash = (upload: Upload): boolean => !!upload.existing && isHere(upload);
  const all = [...uploads.use().pending].filter(({ target }) => target.user === user);
  const clashes = all.filter(isClash);
  const shown = all.filter((upload) => !isClash(upload));
  const rest = shown.splice(MAX_SHOWN);
  const failed = rest.filter(({ error }) => error).length;
  // They were begun for this user, and are not for the next one to see or to finish.
  useEffect(() => () => dropUploads(), []);
  return (
    <>
      {clashes.length > 0 && <Clashes clashes={clashes} />}
      {shown.map((upload) => (
        <UploadToast key={upload} upload={upload} isHere={isHere(upload)} />
      ))}
      {rest.length > 0 && (
        <div class="toast">
          <p>
            and {countOf(rest.length)} more{failed > 0 && `, of which ${countOf(failed)} failed`}
          </p>
          <Action icon="close" label="Cancel the rest" onClick={() => rest.forEach(cancel)} />
        </div>
      )}
    </>
  );
}
