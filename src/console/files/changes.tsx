import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { FileChange, UndoResult, Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { ask } from "../parts/dialog.tsx";
import { Action } from "../parts/icon.tsx";
import { counted, countOf, someOf } from "../parts/measures.tsx";
import { Sheet } from "../parts/sheet.tsx";
import { Empty, ListEnd } from "../parts/status.tsx";
import { hrefWith } from "../state/address.ts";
import { POLL_MS, usePaged } from "../state/query.ts";

const FIRST_LINES = 200;

const LINE_KINDS: Record<string, string> = { "+": "added", "-": "deleted", "@": "hunk", "\\": "hunk" };

function Diff({ diff }: { diff: string }): VNode {
  const [length, setLength] = useState(FIRST_LINES);
  // What stands before the first hunk only repeats the path.
  const lines = diff
    .slice(Math.max(0, diff.search(/^@@/m)))
    .replace(/\n$/, "")
    .split("\n");
  return (
    <>
      <pre class="diff">
        {lines.slice(0, length).map((line, index) => (
          <span key={index} class={LINE_KINDS[line.charAt(0)]}>
            {line}
          </span>
        ))}
      </pre>
      {lines.length > length && (
        <button type="button" class="more" onClick={() => setLength(length * 5)}>
          Show more ({countOf(lines.length - length)} lines left)
        </button>
      )}
    </>
  );
}

function Change({ path, kind, diff }: FileChange): VNode {
  const isFolder = path.endsWith("/");
  return (
    <li class="change">
      <header>
        {isFolder ? <code>{path}</code> : <a href={hrefWith({ file: path })}>{path}</a>}
        <span class={`badge ${kind}`}>{kind}</span>
      </header>
      {diff !== undefined && <Diff diff={diff} />}
      {diff === undefined && !isFolder && <p class="none">No diff: it is not UTF-8 text of up to 1 MiB.</p>}
    </li>
  );
}

const STEPS = {
  undo: { verb: "Undo", detail: "Each file goes back to what it was before. The conversation stays as it is." },
  redo: { verb: "Redo", detail: "This takes back the last undo of these changes." },
};

type Outcome = UndoResult & { step: keyof typeof STEPS };

/** What was done to files under one label, as a chat adapter does for each reply. */
export function Changes({ workspace, label }: { workspace: Workspace; label: string }): VNode {
  const { canWrite } = useAccount();
  const list = usePaged((cursor) => workspace.changes(label, { cursor }), "changes", [], POLL_MS.sessions);
  const [outcome, setOutcome] = useState<Outcome>();
  const count = list.error === undefined ? (list.data?.length ?? 0) : 0;

  function askTo(step: Outcome["step"], conflicts?: string[]): void {
    const { verb, detail } = STEPS[step];
    const unseen = list.more ? " That includes the files that are not listed yet." : "";
    ask({
      title: `${verb} these changes${conflicts ? " anyway" : ""}?`,
      detail: conflicts
        ? `This replaces what was written since to ${someOf(conflicts)}, and keeps that as a version.`
        : detail + unseen,
      verb,
      run: async () => setOutcome({ ...(await workspace[step](label, { force: !!conflicts })), step }),
    });
  }

  const actions = canWrite && count > 0 && (
    <>
      <Action icon="undo" label="Undo" onClick={() => askTo("undo")} />
      <Action icon="redo" label="Redo" onClick={() => askTo("redo")} />
    </>
  );
  const hasConflicts = !!outcome?.conflicts.length;
  const banner = outcome && (
    <p class="cut" role="status">
      {outcome.restored.length > 0 && `${STEPS[outcome.step].verb}ne for ${someOf(outcome.restored)}. `}
      {outcome.restored.length === 0 && !hasConflicts && `There was nothing to ${outcome.step}.`}
      {hasConflicts && `Left alone, because of later changes: ${someOf(outcome.conflicts)}.`}
      {hasConflicts && (
        <button type="button" onClick={() => askTo(outcome.step, outcome.conflicts)}>
          {STEPS[outcome.step].verb} anyway
        </button>
      )}
    </p>
  );
  const title = count ? `Changes to ${list.more ? "at least " : ""}${counted(count, "path")}` : "Changes to files";
  const empty = <Empty icon="changes" title="No changes" hint="Nothing is tracked under this label in this session." />;
  return (
    <Sheet label="Changes" title={title} facts={label} {...{ actions, banner }}>
      <ul class="stack">{count > 0 && list.data?.map((change) => <Change key={change.path} {...change} />)}</ul>
      <ListEnd list={list} empty={empty} />
    </Sheet>
  );
}
