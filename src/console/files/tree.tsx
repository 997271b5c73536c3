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
import type { Target } from "../uploads/queue.ts";
import { chooseUploads, pathOf } from "../uploads/sources.ts";

interface FolderProps {
  target: Target;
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

function AddActions({ target, folder }: FolderProps): VNode {
  return (
    <>
      <Action icon="upload" label="Upload files" onClick={() => chooseUploads(target, folder, "files")} />
      <Action icon="uploadFolder" label="Upload a folder" onClick={() => chooseUploads(target, folder, "folder")} />
      <Action icon="newFolder" label="New folder" onClick={() => askForFolder(target.workspace, folder)} />
    </>
  );
}

function Folder({ target, folder, name }: FolderProps & { name: string }): VNode {
  const { workspace } = target;
  const { canWrite, isVisitor } = useAccount();
  const holdsPreview = address.use().file?.startsWith(`${folder}/`) ?? false;
  const [isOpen, setOpen] = useState(holdsPreview);
  useLayoutEffect(() => setOpen(isOpen || holdsPreview), [holdsPreview]);

  const remove = (): void =>
    askToDelete(
      folder,
      () => workspace.removeDirectory(folder, { recursive: true }),
      "Everything in this folder goes with it, earlier versions too.",
    );

  function openByArrow({ key }: KeyboardEvent): void {
    if (key === "ArrowRight" || key === "ArrowLeft") setOpen(key === "ArrowRight");
  }

  return (
    <li data-folder={folder}>
      <div class="node">
        <button type="button" aria-expanded={isOpen} data-item onClick={() => setOpen(!isOpen)} onKeyDown={openByArrow}>
          <Icon name="chevron" />
          <span class="name">{name}</span>
        </button>
        <div class="actions">
          {canWrite && <AddActions target={target} folder={folder} />}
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
          <Listing target={target} folder={folder} empty={<p class="none">Empty</p>} />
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
        <span class="name">{name}</span>
        <small>{invalid ? "unusable name" : sizeOf(size)}</small>
      </a>
    </li>
  );
}

/** What a folder holds. Each open folder is listed by itself, so that a huge one costs nothing while it is closed. */
function Listing({ target, folder, empty }: FolderProps & { empty: VNode }): VNode {
  const list = usePaged(
    async (cursor) => (await target.workspace.list(folder, { cursor })) ?? { entries: [], version: "" },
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
          return <Folder key={`${type} ${name}`} target={target} folder={path} name={name} />;
        })}
      </ul>
      <ListEnd list={list} empty={empty} />
    </>
  );
}

export function FilePanel({ target, onHide }: { target: Target; onHide(): void }): VNode {
  const { canWrite, isVisitor } = useAccount();
  const isNotes = address.use().area === "notes" && !isVisitor;
  const hint = `What the agent writes appears here.${canWrite ? " Drop files to add your own." : ""}`;
  const empty = <Empty icon="folder" title={isNotes ? "No notes yet" : "No files yet"} hint={hint} />;
  return (
    <aside class="files" aria-label="Files" onKeyDown={moveByArrows}>
      <header class="bar">
        <div class="tabs">
          <a href={hrefWith({ area: undefined })} aria-current={!isNotes}>
            Files
          </a>
          {!isVisitor && (
            <a href={hrefWith({ area: "notes" })} aria-current={isNotes}>
              Notes
            </a>
          )}
        </div>
        <div class="actions">{canWrite && <AddActions target={target} folder="" />}</div>
        <span class="when-drawer">
          <Action icon="close" label="Hide files" onClick={onHide} />
        </span>
      </header>
      <div class="scrolls tree">
        <Listing key={target.workspace} target={target} folder="" empty={empty} />
      </div>
    </aside>
  );
}
