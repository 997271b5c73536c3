import type { VNode } from "preact";
import type { Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { moveByArrows } from "../parts/focus.ts";
import { Action } from "../parts/icon.tsx";
import { Empty } from "../parts/status.tsx";
import { hrefWith, place } from "../state/place.ts";
import { AddActions, Listing } from "./tree.tsx";

export function FilePanel({ workspace, onHide }: { workspace: Workspace; onHide(): void }): VNode {
  const { canWrite } = useAccount();
  const isNotes = place.use().area === "notes";
  const hint = `What the agent writes appears here.${canWrite ? " Drop files to add your own." : ""}`;
  const empty = <Empty icon="folder" title={isNotes ? "No notes yet" : "No files yet"} hint={hint} />;
  return (
    <aside class="files" aria-label="Files" onKeyDown={moveByArrows}>
      <header class="bar">
        <div class="tabs">
          <a href={hrefWith({ area: undefined, file: undefined })} aria-current={!isNotes}>
            Files
          </a>
          <a href={hrefWith({ area: "notes", file: undefined })} aria-current={isNotes}>
            Notes
          </a>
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
