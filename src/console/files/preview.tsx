import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { ask, askToDelete } from "../parts/dialog.tsx";
import { Action } from "../parts/icon.tsx";
import { Age, sizeOf } from "../parts/measures.tsx";
import { announce } from "../parts/notice.tsx";
import { save } from "../parts/save.ts";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { go, hrefWith } from "../state/address.ts";
import { POLL_MS, useQuery } from "../state/query.ts";
import { FileContent, hasSource } from "./content.tsx";

const closePreview = (): void => go(hrefWith({ file: undefined }));

/** By a short-lived link, so that the browser streams the file to disk itself. */
function download(workspace: Workspace, path: string): Promise<void> {
  return announce("Starting the download…", async () => {
    save((await workspace.link(path, { download: true, expiresIn: 600 })).url);
    return undefined;
  });
}

function copyLink(workspace: Workspace, path: string): Promise<void> {
  return announce("Signing a link…", async () => {
    const { url, expiresAt } = await workspace.link(path);
    const terms = `Anyone who has it can read this file until ${new Date(expiresAt).toLocaleTimeString()}.`;
    try {
      await navigator.clipboard.writeText(url);
      return `Link copied. ${terms}`;
    } catch {
      // A page served over plain HTTP has no clipboard.
      const field = { label: "Link", value: url };
      ask({ title: "Copy this link", detail: terms, field, verb: "Done", async run() {} });
      return undefined;
    }
  });
}

function closeByEscape({ key, target }: KeyboardEvent): void {
  if (key === "Escape" && !(target as Element).closest("dialog, input")) closePreview();
}

/** A file, laid over the transcript. It follows what is written to its path. */
export function Preview({ workspace, path }: { workspace: Workspace; path: string }): VNode {
  const { data: file, error, loading, retry } = useQuery(() => workspace.stat(path), [], POLL_MS.files);
  const { canWrite, isVisitor } = useAccount();
  const [asSource, setAsSource] = useState(false);
  const body = useRef<HTMLDivElement>(null);
  const remove = (path: string): void => askToDelete(path, () => workspace.delete(path).then(closePreview));

  useEffect(() => {
    // The tree keeps the focus, so that the arrows go on to the next file.
    if (!document.activeElement?.closest(".tree")) body.current?.focus();
    addEventListener("keydown", closeByEscape);
    return () => removeEventListener("keydown", closeByEscape);
  }, []);

  return (
    <section class="preview column" aria-label="Preview">
      <header class="bar">
        <Action icon="back" label="Close preview" onClick={closePreview} />
        <div class="heading">
          <h1 class="clipped">{path}</h1>
          {file && (
            <small class="clipped">
              {sizeOf(file.size)} · <Age time={file.modifiedAt} />
            </small>
          )}
        </div>
        <div class="actions labelled">
          {file && hasSource(file) && (
            <Action icon="braces" label="Source" pressed={asSource} onClick={() => setAsSource(!asSource)} />
          )}
          {file && <Action icon="download" label="Download" onClick={() => download(workspace, file.path)} />}
          {file && !isVisitor && (
            <Action icon="link" label="Copy link" onClick={() => copyLink(workspace, file.path)} />
          )}
          {file && canWrite && <Action icon="trash" label="Delete" onClick={() => remove(file.path)} />}
        </div>
      </header>
      {error !== undefined && <Failure error={error} retry={retry} />}
      <div class="scrolls" ref={body} tabIndex={-1}>
        {loading && !file && <Loading />}
        {file === null && <Empty icon="file" title="There is no such file" hint="It appears here if it is written." />}
        {file && <FileContent workspace={workspace} file={file} asSource={asSource} />}
      </div>
    </section>
  );
}
