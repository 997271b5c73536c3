import type { VNode } from "preact";
import { useLayoutEffect, useState } from "preact/hooks";
import type { DirectoryEntry, Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Action, Icon } from "../parts/icon.tsx";
import { sizeOf } from "../parts/measures.tsx";
import { saveZip } from "../parts/save.ts";
import { ListEnd } from "../parts/status.tsx";
import { usePaged } from "../state/paged.ts";
import { hrefWith, place } from "../state/place.ts";
import { POLL_MS } from "../state/query.ts";
import { askForFolder, askToDeleteFolder, pathOf } from "./actions.ts";
import { chooseUploads } from "./uploads.tsx";

interface FolderProps {
  workspace: Workspace;
  folder: string;
}

const byName = new Intl.Collator(undefined, { numeric: true }).compare;

/** "directory" sorts before "file". */
const inTreeOrder = (a: DirectoryEntry, b: DirectoryEntry): number => byName(a.type, b.type) || byName(a.name, b.name);

export function AddActions({ workspace, folder }: FolderProps): VNode {
  return (
    <>
      <Action icon="upload" label="Upload files" onClick={() => chooseUploads(workspace, folder)} />
      <Action icon="newFolder" label="New folder" onClick={() => askForFolder(workspace, folder)} />
    </>
  );
}

function Folder({ workspace, folder, name }: FolderProps & { name: string }): VNode {
  const { canWrite } = useAccount();
  const holdsPreview = place.use().file?.startsWith(`${folder}/`) ?? false;
  const [isOpen, setOpen] = useState(holdsPreview);
  useLayoutEffect(() => setOpen(isOpen || holdsPreview), [holdsPreview]);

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
          <Action icon="download" label="Download folder" onClick={() => saveZip(name, () => workspace.zip(folder))} />
          {canWrite && (
            <Action icon="trash" label="Delete folder" onClick={() => askToDeleteFolder(workspace, folder)} />
          )}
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
      <a href={href} title={invalid ?? name} aria-current={place.get().file === path} data-item={href && true}>
        <Icon name="file" />
        <span class="clipped">{name}</span>
        <small>{invalid ? "unusable name" : sizeOf(size)}</small>
      </a>
    </li>
  );
}

/** What a folder holds. Each open folder is listed by itself, so that a huge one costs nothing while it is closed. */
export function Listing({ workspace, folder, empty }: FolderProps & { empty: VNode }): VNode {
  const list = usePaged(
    async (cursor) => (await workspace.list(folder, { cursor })) ?? { entries: [], version: "" },
    (page) => page.entries,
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
