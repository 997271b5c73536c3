import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type Branch, MAIN_LOG, type Session } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import type { RowSettings } from "../message/message.tsx";
import { ask } from "../parts/dialog.tsx";
import { Action } from "../parts/icon.tsx";
import { Age, counted, entriesOf, someOf } from "../parts/measures.tsx";
import { tell } from "../parts/notice.tsx";
import { closeSheet, Sheet } from "../parts/sheet.tsx";
import { Empty, Failure, Loading } from "../parts/status.tsx";
import { address, go, hrefWith } from "../state/address.ts";
import { type Query, useQuery } from "../state/query.ts";
import { RowList } from "../transcript/row-list.tsx";
import { PAGE, spanOf } from "../transcript/span.ts";
import { switchBranch } from "./switch.ts";

interface Props extends RowSettings {
  session: Session;
  id: string;
  /** All that the log has. */
  branches: Query<Branch[]>;
}

/** A branch, to read. Nothing changes until it is switched to or erased. */
export function BranchSheet({ session, id, branches, ...settings }: Props): VNode {
  const { user, canWrite } = useAccount();
  const { log = MAIN_LOG } = address.get();
  const branch = branches.data?.find((each) => each.id === id);
  const { position = 0, count = 0, keptAt = "" } = branch ?? {};
  const lines = useQuery(() => session.history(log).raw.readBranch(id), [position, count, keptAt]);
  const [length, setLength] = useState(PAGE);
  const span = useMemo(
    () => lines.data && spanOf({ first: position, entries: lines.data.slice(0, length), count: position + count }),
    [lines.data, length],
  );

  function askToSwitch(): void {
    ask({
      title: "Switch to this branch?",
      detail: `It becomes the conversation, and what it replaces is kept as a branch.${log === MAIN_LOG ? " This session's files follow." : ""}`,
      verb: "Switch",
      async run() {
        const { conflicts, skipped } = await switchBranch(user, session, log, id);
        const left = [
          conflicts.length ? `Left alone, because of later changes: ${someOf(conflicts)}.` : "",
          skipped.length
            ? `The files of ${counted(skipped.length, "reply", "replies")} could not follow (${skipped[0]?.code}).`
            : "",
        ]
          .join(" ")
          .trim();
        tell(`Switched. ${left}`, left ? "failed" : "done");
        go(hrefWith({ at: String(position), find: undefined }));
      },
    });
  }

  function askToErase(): void {
    ask({
      title: "Erase this branch?",
      detail: "Its entries leave the bucket, with the branches that part from it. This cannot be undone.",
      verb: "Erase",
      destroys: true,
      run: () => session.history(log).eraseBranch(id).then(closeSheet),
    });
  }

  const { error, retry } = branches.error === undefined ? lines : branches;
  const isShown = branch && span;
  const actions = canWrite && isShown && (
    <>
      <Action icon="branch" label="Switch to this branch" onClick={askToSwitch} />
      <Action icon="trash" label="Erase" onClick={askToErase} />
    </>
  );
  const facts = branch && (
    <>
      {entriesOf(count)} · set aside <Age time={keptAt} />
    </>
  );
  const banner = error !== undefined && <Failure error={error} retry={retry} />;
  const isGone = !!branches.data && (!branch || (!lines.loading && lines.data === null));
  return (
    <Sheet label="Branch" title={branch ? `A branch from #${position}` : "Branch"} {...{ facts, actions, banner }}>
      {isGone && (
        <Empty
          icon="branch"
          title="This branch is no longer there"
          hint="It was switched to or erased, or has expired."
        />
      )}
      {!isShown && !isGone && error === undefined && <Loading />}
      {isShown && (
        <div class="rows">
          <RowList span={span} branches={branches.data?.filter(({ parent }) => parent === id)} {...settings} />
          {length < count && (
            <button type="button" class="more" onClick={() => setLength(length * 2)}>
              Show more
            </button>
          )}
        </div>
      )}
    </Sheet>
  );
}
