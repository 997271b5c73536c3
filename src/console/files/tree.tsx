import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { DirectoryEntry, Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { ask, askToDelete } from "../parts/dialog.tsx";
import { moveByArrows } from "../parts/focus.ts";
import { Action, Icon } from "../parts/icon.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { saveZip } from "../parts/save.ts";
import { Empty, ListEnd } from "../parts/status.tsx";
import { address, hrefWith } from "../state/address.ts";
import { POLL_MS, usePaged } from "../state/query.ts";
import { chooseUploads, pathOf } from "./uploads.tsx";

interface FolderProps {
  workspace: Workspace;
  folder: string;
}

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** "directory" sorts before "file". */
const inTreeOrder = (a: DirectoryEntry, b: DirectoryEntry): number => byName(a.type, b.type) || byName(a.name, b.name);

function askForFolder(workspace: Workspace, parent: string): void {
  ask({
    title: parent ? `New folder in “${parent}”` : "New folder",
    field: { label: "Name" },
    verb: "Create",
    run: (name) => workspace.createDirectory(pathOf(parent, name)),
  });
}

function AddActions({ workspace, folder }: FolderProps): VNode {
  return (
    <>
      <Action icon="upload" label="Upload files" onClick={() => chooseUploads(workspace, folder)} />
      <Action icon="newFolder" label="New folder" onClick={() => askForFolder(workspace, folder)} />
    </>
  );
}

function Folder({ workspace, folder, name }: FolderProps & { name: string }): VNode {
  const { canWrite, isVisitor } = useAccount();
  const holdsPreview = address.use().file?.startsWith(`${folder}/`) ?? false;
  const [isOpen, setOpen] = useState(holdsPreview);
  useLayoutEffect(() => setOpen(isOpen || holdsPreview), [holdsPreview]);

  const remove = (): void =>
    askToDelete(
      folder,
      () => workspace.removeDirectory(folder, { recursive: true }),
      "Everything in this folder goes with it.",
    );

  function openByArrow({ key }: KeyboardEvent): void {
    if (key === "ArrowRight" || key === "ArrowLeft") setOpen(key === "ArrowRight");
  }

  return (
    <li data-folder={folder}>
      <div class="node">
        <button type="button" aria-expanded={isOpen} data-item onClick={() => setOpen(!isOpen)} onKeyDown={openByArrow}>
          <Icon name="chevron" />
          <span class="clipped">{name}</span>
        </button>
        <div class="actions">
          {canWrite && <AddActions workspace={workspace} folder={folder} />}
          {!isVisitor && (
            <Action
              icon="download"
              label="Download folder"
              onClick={() => saveZip(name, () => workspace.zip(folder))}
            />
          )}
          {canWrite && <Action icon="trash" label="Delete folder" onClick={remove} />}
        </div>
      </div>
      {isOpen && (
        <div class="branch">
          <Listing workspace={workspace} folder={folder} empty={<p class="none">Empty</p>} />
        </div>
      )}
    </li>
  );
}

function FileLink({ path, entry: { name, size = 0, invalid } }: { path: string; entry: DirectoryEntry }): VNode {
  const href = invalid ? undefined : hrefWith({ file: path });
  return (
    <li class="node">
      <a href={href} title={invalid ?? name} aria-current={address.get().file === path} data-item={href && true}>
        <Icon name="file" />
        <span class="clipped">{name}</span>
        <small>{invalid ? "unusable name" : sizeOf(size)}</small>
      </a>
    </li>
  );
}

/** What a folder holds. Each open folder is listed by itself, so that a huge one costs nothing while it is closed. */
function Listing({ workspace, folder, empty }: FolderProps & { empty: VNode }): VNode {
  const list = usePaged(
    async (cursor) => (await workspace.list(folder, { cursor })) ?? { entries: [], version: "" },
    "entries",
    [],
    POLL_MS.files,
  );
  return (
    <>
      <ul>
        {list.data?.toSorted(inTreeOrder).map((entry) => {
          const { name, type, invalid } = entry;
          const path = pathOf(folder, name);
          if (type === "file" || invalid) return <FileLink key={`${type} ${name}`} path={path} entry={entry} />;
          return <Folder key={`${type} ${name}`} workspace={workspace} folder={path} name={name} />;
        })}
      </ul>
      <ListEnd list={list} empty={empty} />
    </>
  );
}

export function FilePanel({ workspace, onHide }: { workspace: Workspace; onHide(): void }): VNode {
  const { canWrite, isVisitor } = useAccount();
  const isNotes = address.use().area === "notes" && !isVisitor;
  const hint = `What the agent writes appears here.${canWrite ? " Drop files to add your own." : ""}`;
  const empty = <Empty icon="folder" title={isNotes ? "No notes yet" : "No files yet"} hint={hint} />;
  return (
    <aside class="files" aria-label="Files" onKeyDown={moveByArrows}>
      <header class="bar">
        <div class="tabs">
          <a href={hrefWith({ area: undefined, file: undefined })} aria-current={!isNotes}>
            Files
          </a>
          {!isVisitor && (
            <a href={hrefWith({ area: "notes", file: undefined })} aria-current={isNotes}>
              Notes
            </a>
          )}
        </div>
        <div class="actions">{canWrite && <AddActions workspace={workspace} folder="" />}</div>
        <span class="when-drawer">
          <Action icon="close" label="Hide files" onClick={onHide} />
        </span>
      </header>
      <div class="scrolls tree">
        <Listing key={workspace} workspace={workspace} folder="" empty={empty} />
      </div>
    </aside>
  );
}
