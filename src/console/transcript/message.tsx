import type { ComponentChildren, VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import type { Workspace } from "../../client/index.ts";
import { type MessageView, textOfValue } from "../../wire/messages.ts";
import { excerpt } from "../../wire/text.ts";
import { Action, Icon } from "../parts/icon.tsx";
import { imageOf, Markdown } from "../text/markdown.tsx";
import { Plain } from "../text/plain.tsx";
import { Attached, type AttachmentSource } from "./attachment.tsx";
import type { Exchange, Row } from "./rows.ts";

interface FoldProps {
  label?: string;
  /** Text whose start stands for the content while it is folded. */
  gist: string;
  note?: string;
  startsOpen?: boolean;
  children: ComponentChildren;
}

/** One line that opens. Its content is made only then. */
function Fold({ label, gist, note, startsOpen = false, children }: FoldProps): VNode {
  const [isOpen, setOpen] = useState(startsOpen);
  return (
    <details class="fold" open={isOpen} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        {label && <strong class="clipped">{label}</strong>}
        <span class="clipped gist">{excerpt(gist, 0, 200)}</span>
        {note && <span class="badge">{note}</span>}
      </summary>
      {isOpen && <div class="unfolded">{children}</div>}
    </details>
  );
}

function ToolUse({ call, result, startsOpen }: Exchange & { startsOpen: boolean }): VNode {
  const input = useMemo(() => call && textOfValue(call.input), [call]);
  const output = useMemo(() => result && textOfValue(result.output), [result]);
  const note = result ? "" : "no result";
  return (
    <Fold label={call?.name ?? "Result"} gist={input ?? output ?? ""} note={note} startsOpen={startsOpen}>
      {call && <h3>Input</h3>}
      {call && <Plain text={input || "(none)"} />}
      {result && <h3>Result</h3>}
      {result && <Plain text={output || "(empty)"} />}
    </Fold>
  );
}

/** What every row of a transcript is given. */
export interface RowSettings {
  workspace: Workspace;
  attachments: AttachmentSource;
  /** The position to mark and to start at. */
  at?: number;
  onFork?: (entries: number) => void;
}

type MessageProps = RowSettings & { row: Row };

interface ContentProps extends Pick<MessageProps, "row" | "workspace"> {
  view: MessageView;
  startsOpen: boolean;
}

function Content({ row: { entry, exchanges }, view, workspace, startsOpen }: ContentProps): VNode {
  const { role, text, reasoning, results } = view;
  const home = { workspace, path: "" };
  const markdown = <Markdown text={text} home={home} />;
  const folded = (
    <Fold gist={text} startsOpen={startsOpen}>
      {markdown}
    </Fold>
  );
  const said = text && (role === "system" ? folded : markdown);
  // In a message that holds results, the text is what came of them.
  const speaksLast = results.length > 0;
  return (
    <>
      {reasoning !== undefined && (
        <Fold label="Reasoning" gist={reasoning || "encrypted"} startsOpen={startsOpen}>
          <Markdown text={reasoning} home={home} />
        </Fold>
      )}
      {!speaksLast && said}
      {exchanges.map((exchange, index) => (
        <ToolUse key={index} {...exchange} startsOpen={startsOpen} />
      ))}
      {speaksLast && said}
      {entry.images.map((src, index) => (
        <div key={index} class="markdown">
          {imageOf({ src, alt: "Attached image" }, home)}
        </div>
      ))}
    </>
  );
}

export function Message({ row, workspace, attachments, at, onFork }: MessageProps): VNode {
  const [isRaw, setRaw] = useState(false);
  const { entry, exchanges, folded } = row;
  const { position, line } = entry;
  const entries = [entry, ...folded];
  const isMarked = entries.some((held) => held.position === at);
  // A message that shows nothing may hold something in a shape that is not known here.
  const view = entry.view?.text || entry.view?.reasoning !== undefined || exchanges.length ? entry.view : null;
  const forkHere = (): void => onFork?.((folded.at(-1) ?? entry).position + 1);
  return (
    <article class={`message ${view?.role ?? "other"}`} aria-current={isMarked} data-position={position}>
      <header>
        {view && <span class="role">{view.role}</span>}
        <span class="position">#{position}</span>
        <div class="actions">
          {view && <Action icon="braces" label="Show JSON" pressed={isRaw} onClick={() => setRaw(!isRaw)} />}
          {onFork && <Action icon="fork" label="Fork from here" onClick={forkHere} />}
        </div>
      </header>
      <div class="content">
        {!view && (
          <Fold gist={line} startsOpen={isMarked}>
            <Plain text={line} />
          </Fold>
        )}
        {view && !isRaw && <Content {...{ row, view, workspace }} startsOpen={isMarked} />}
        {view && isRaw && entries.map((held) => <Plain key={held.position} text={held.line} />)}
        {!isRaw &&
          [...new Set(entries.flatMap((held) => held.attachments))].map((reference) => (
            <Attached key={reference} reference={reference} source={attachments} />
          ))}
      </div>
    </article>
  );
}
