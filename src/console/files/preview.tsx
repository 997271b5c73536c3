import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { FileInfo, Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Action } from "../parts/icon.tsx";
import { Age, sizeOf } from "../parts/measures.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { POLL_MS, useQuery } from "../state/query.ts";
import { askToDeleteFile, closePreview, copyLink, download } from "./actions.ts";
import { FileContent, hasSource } from "./content.tsx";

function FileActions({ workspace, file: { path } }: { workspace: Workspace; file: FileInfo }): VNode {
  const { canWrite } = useAccount();
  return (
    <>
      <Action icon="download" label="Download" onClick={() => download(workspace, path)} />
      <Action icon="link" label="Copy link" onClick={() => copyLink(workspace, path)} />
      {canWrite && <Action icon="trash" label="Delete" onClick={() => askToDeleteFile(workspace, path)} />}
    </>
  );
}

function closeByEscape({ key, target }: KeyboardEvent): void {
  if (key === "Escape" && !(target as Element).closest("dialog, input")) closePreview();
}

/** A file, laid over the transcript. It follows what is written to its path. */
export function Preview({ workspace, path }: { workspace: Workspace; path: string }): VNode {
  const { data: file, error, loading, retry } = useQuery(() => workspace.stat(path), [], POLL_MS.files);
  const [asSource, setAsSource] = useState(false);
  const body = useRef<HTMLDivElement>(null);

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
          {file && <FileActions workspace={workspace} file={file} />}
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
