import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { type FileInfo, type FileVersions, hasCode, type Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { askToDelete } from "../parts/dialog.tsx";
import { Action } from "../parts/icon.tsx";
import { Age, sizeOf } from "../parts/measures.tsx";
import { announce } from "../parts/notice.tsx";
import { copyLink, download } from "../parts/save.ts";
import { closeSheet, Sheet } from "../parts/sheet.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { address, hrefWith } from "../state/address.ts";
import { POLL_MS, usePaged, useQuery } from "../state/query.ts";
import { type Readable, readableFile } from "../text/picture.tsx";
import { FileContent, hasSource } from "./content.tsx";
import { askToRestore, VersionChoice } from "./versions.tsx";

function copyLinkTo(workspace: Workspace, path: string, version: string | undefined): Promise<void> {
  return announce("Signing a link…", async () => {
    const { url, expiresAt } = await workspace.link(path, { version });
    return copyLink(url, `Anyone who has it can read this file until ${new Date(expiresAt).toLocaleTimeString()}.`);
  });
}

/** Only the version that was on the screen is deleted. */
function askToDeleteFile(workspace: Workspace, { path, version }: FileInfo, hasVersions: boolean): void {
  function explain(error: unknown): never {
    throw hasCode(error, "precondition_failed")
      ? new Error("The file has changed since you saw it, so it stays.")
      : error;
  }
  const remove = (): Promise<void> => workspace.delete(path, { ifVersion: version }).then(closeSheet, explain);
  askToDelete(path, remove, hasVersions ? "Its earlier versions go with it." : "");
}

/** A file, which follows what is written to its path, or one of its earlier versions. */
export function Preview({ workspace, path }: { workspace: Workspace; path: string }): VNode {
  const { canWrite, isVisitor } = useAccount();
  const { version, area } = address.use();
  const stat = useQuery(() => workspace.stat(path), [], POLL_MS.files);
  const current = stat.data;
  const listVersions = async (cursor?: string): Promise<FileVersions> =>
    isVisitor || current === undefined ? { versions: [] } : workspace.versions(path, { cursor });
  const versions = usePaged(listVersions, "versions", [current === undefined, current?.version], POLL_MS.sessions);
  const earlier = versions.data?.find((kept) => kept.version === version);
  const [asSource, setAsSource] = useState(false);

  const file: Readable | undefined | null =
    version === undefined
      ? current && readableFile(workspace, current)
      : earlier && { ...earlier, path, read: (options) => workspace.read(path, { ...options, version }) };
  const link = async (): Promise<string> =>
    (await workspace.link(path, { download: true, expiresIn: 600, version })).url;
  const { error, retry } = stat.error === undefined ? versions : stat;
  const isKnown = current !== undefined && (version === undefined || !versions.loading);

  const actions = (
    <>
      {file && hasSource(file) && (
        <Action icon="braces" label="Source" pressed={asSource} onClick={() => setAsSource(!asSource)} />
      )}
      {file && <Action icon="download" label="Download" onClick={() => download(link)} />}
      {file && !isVisitor && (
        <Action icon="link" label="Copy link" onClick={() => copyLinkTo(workspace, path, version)} />
      )}
      {current && canWrite && version === undefined && (
        <Action
          icon="trash"
          label="Delete"
          onClick={() => askToDeleteFile(workspace, current, !!versions.data?.length)}
        />
      )}
      {earlier && canWrite && current !== undefined && (
        <Action icon="undo" label="Restore" onClick={() => askToRestore(workspace, path, earlier, current)} />
      )}
      <VersionChoice versions={versions} />
    </>
  );
  const banner = (
    <>
      {error !== undefined && <Failure error={error} retry={retry} />}
      {earlier && (
        <p class="cut">
          This is an earlier version. <a href={hrefWith({ changes: earlier.label })}>See the change that replaced it</a>
        </p>
      )}
    </>
  );
  const facts = file && (
    <>
      {sizeOf(file.size)} · {earlier && "replaced "}
      <Age time={earlier?.replacedAt ?? current?.modifiedAt ?? ""} />
    </>
  );
  return (
    <Sheet label="Preview" title={path} {...{ facts, actions, banner }}>
      {file && <FileContent key={version} file={file} home={{ workspace, area, path }} asSource={asSource} />}
      {!file && !isKnown && !error && <Loading />}
      {!file && isKnown && version === undefined && (
        <Empty icon="file" title="There is no such file" hint="It appears here if it is written." />
      )}
      {!file && isKnown && version !== undefined && !error && (
        <Empty
          icon="file"
          title={versions.more ? "This version is not among the latest" : "This version is no longer kept"}
        />
      )}
    </Sheet>
  );
}
