import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { useAccount } from "../account/account.ts";
import { Action, Icon } from "../parts/icon.tsx";
import { go, hrefWith } from "../state/address.ts";
import { Plain, Sought } from "../text/plain.tsx";
import type { Row } from "../transcript/rows.ts";
import type { Entry } from "../transcript/span.ts";
import { Attached, type AttachmentSource } from "./attachment.tsx";
import { BlockView } from "./blocks.tsx";
import { Fold } from "./fold.tsx";
import { referenceIn } from "./images.ts";

/** What every row of a transcript is given. */
export interface RowSettings {
  workspace: Workspace;
  attachments: AttachmentSource;
  /** The position to mark and to start at, and the words to mark there. */
  at?: number;
  sought?: readonly string[];
  onFork?: (entry: Entry) => void;
  canShare?: boolean;
}

/** A session's changes are those of its files, whichever tree is open. */
const hrefOfChanges = (label: string): string => hrefWith({ area: undefined, changes: label });

export function Message({
  row,
  workspace,
  attachments,
  at,
  sought = [],
  onFork,
  canShare,
}: RowSettings & { row: Row }): VNode {
  const { isVisitor } = useAccount();
  const [isRaw, setRaw] = useState(false);
  const { entry, blocks, exchanges, folded } = row;
  const { position, line, id, outcome } = entry;
  const entries = [entry, ...folded];
  const isMarked = position === at || exchanges.some(({ resultAt }) => resultAt === at && at !== undefined);
  // A message that shows nothing may hold something in a shape that is not known here.
  const role = blocks.length ? entry.message?.role : undefined;
  const inPlace = blocks.map((block) => block.kind === "content" && referenceIn(block.part));
  const attached = [...new Set(entries.flatMap((held) => held.attachments))].filter((each) => !inPlace.includes(each));
  const labels = isVisitor ? [] : entries.flatMap((held) => held.labels);
  // A host may track a reply under its id and note nothing in it.
  const mayHaveChanges = role === "assistant" && id !== undefined && !labels.length && !isVisitor;
  const shareHere = (): void => go(hrefWith({ share: String((folded.at(-1) ?? entry).position + 1) }));
  const setting = { home: { workspace, path: "" }, attachments, startsOpen: isMarked };
  return (
    <article class={`message ${role ?? "other"}`} aria-current={isMarked} data-position={position}>
      <header>
        {role && <span class="role">{role}</span>}
        <span class="position">#{position}</span>
        <div class="actions">
          {role && <Action icon="braces" label="Show JSON" pressed={isRaw} onClick={() => setRaw(!isRaw)} />}
          {mayHaveChanges && (
            <Action icon="changes" label="Look for changes to files" onClick={() => go(hrefOfChanges(id))} />
          )}
          {canShare && <Action icon="share" label="Share up to here" onClick={shareHere} />}
          {onFork && <Action icon="fork" label="Fork from here" onClick={() => onFork(entry)} />}
        </div>
      </header>
      <div class="content">
        <Sought.Provider value={isMarked ? sought : []}>
          {!role && (
            <Fold gist={line} startsOpen={isMarked}>
              <Plain text={line} />
            </Fold>
          )}
          {role && !isRaw && blocks.map((block, index) => <BlockView key={index} {...{ block, role }} {...setting} />)}
          {role && isRaw && entries.map((held) => <Plain key={held.position} text={held.line} />)}
        </Sought.Provider>
        {!isRaw && attached.map((reference) => <Attached key={reference} reference={reference} source={attachments} />)}
        {(labels.length > 0 || outcome) && (
          <p class="chips">
            {labels.map((label, index) => (
              <a key={label} class="chip" href={hrefOfChanges(label)}>
                <Icon name="changes" />
                Changes to files{labels.length > 1 && ` (${index + 1})`}
              </a>
            ))}
            {outcome && (
              <span class={`badge ${outcome}`}>This turn {outcome === "failed" ? "failed" : "was stopped"}</span>
            )}
          </p>
        )}
      </div>
    </article>
  );
}
